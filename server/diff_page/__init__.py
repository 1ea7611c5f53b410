"""An explained diff as HTML, and the words that it shares with the terminal and Markdown formats."""
