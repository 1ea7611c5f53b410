"""Write a diff report as terminal text or Markdown, or save it as a page."""
