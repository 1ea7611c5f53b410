// A session's cookie is sent only under its secret path (see secret_path.py). This script remembers that path in
// storage that no other port can read, loads plain addresses through it, and keeps it out of the address bar.
"use strict";

{
  const { root, secretPath } = document.currentScript.dataset;
  const key = `tfp-cas secret path ${root}`;
  const [, cameBy = "", path] = location.pathname.slice(root.length).match(/^(\/~[0-9a-f]{32}(?=\/))?(.*)/);
  const show = (prefix) =>
    history.replaceState(history.state, "", location.origin + root + prefix + path + location.search + location.hash);

  show("");
  if (secretPath) {
    localStorage.setItem(key, secretPath);
    // Back then loads the page directly, and so at the place where the reader left it.
    addEventListener("pagehide", () => show(secretPath));
    addEventListener("pageshow", () => show(""));
  } else if (cameBy === localStorage.getItem(key)) {
    // The path came without its cookie, so that session has ended.
    localStorage.removeItem(key);
  } else if (localStorage.getItem(key)) {
    show(localStorage.getItem(key));
    location.reload();
  }
}
