// Enhancements. The page is complete without them.
(() => {
  "use strict";
  const all = (selector, within = document) => [...within.querySelectorAll(selector)];
  const add = (parent, tag, properties) => parent.appendChild(Object.assign(document.createElement(tag), properties));
  const report = document.querySelector(".report") || document.body;
  const diagram = document.querySelector("#design svg");
  const tip = add(report, "div", { className: "tip-box", hidden: true, role: "status" });
  const peek = add(report, "div", { className: "peek", hidden: true, ariaHidden: "true" });

  function say(text, near) {
    tip.textContent = text;
    tip.hidden = false;
    const box = near.getBoundingClientRect();
    const below = box.bottom + 8;
    tip.style.left = `${Math.max(4, Math.min(box.left, innerWidth - tip.offsetWidth - 20))}px`;
    tip.style.top = `${below + tip.offsetHeight < innerHeight ? below : box.top - tip.offsetHeight - 8}px`;
  }

  // Nodes and paths

  const descriptions = new Map();
  for (const node of all("svg [data-node]")) {
    const title = node.querySelector("title");
    const own = diagram?.contains(node);
    if (title && (own || !descriptions.has(node.dataset.node))) descriptions.set(node.dataset.node, title.textContent);
    if (own) Object.assign(node, { tabIndex: 0, role: "img", ariaLabel: title?.textContent || "Node" });
    title?.remove();
  }
  if (diagram) {
    diagram.parentElement.role = "group";
    for (const path of all(".path")) path.tabIndex = 0;
    peek.append(diagram.cloneNode(true));
    for (const node of all("[tabindex]", peek)) node.removeAttribute("tabindex");
  }

  function light(selector) {
    for (const element of all(selector)) element.classList.add("lit");
  }

  function trace(path) {
    const words = (list) => list.split(" ").filter(Boolean);
    for (const key of words(path.dataset.nodes)) light(`svg [data-node="${key}"]`);
    for (const edge of words(path.dataset.edges)) {
      light(`[data-edge="${edge}"], .confounding[data-edge="${edge.split("-").reverse().join("-")}"]`);
    }
    diagram.classList.add("tracing");
    peek.classList.add("tracing");
    // The diagram is usually far up the page, so a copy comes to the reader, clear of the text.
    const box = diagram.getBoundingClientRect();
    peek.hidden = box.top > -box.height / 4 && box.bottom < innerHeight + box.height / 4;
    peek.style.inset = path.getBoundingClientRect().top > innerHeight / 2 ? ".5em .5em auto auto" : "auto .5em .5em auto";
  }

  function rest() {
    for (const element of all(".lit, .tracing")) element.classList.remove("lit", "tracing");
    tip.hidden = peek.hidden = true;
  }

  function attend({ target }) {
    rest();
    const path = diagram && target.closest(".path");
    const node = target.closest("[data-node]");
    if (path) trace(path);
    else if (node) {
      light(`[data-node="${node.dataset.node}"]`);
      const description = descriptions.get(node.dataset.node);
      if (description && node.tagName !== "TR") say(description, node);
    }
  }

  for (const type of ["pointerover", "focusin"]) document.addEventListener(type, attend);
  document.addEventListener("focusout", rest);
  document.addEventListener("keydown", ({ key }) => key === "Escape" && rest());

  // Copying formulas

  async function copy(formula, near) {
    try {
      await navigator.clipboard.writeText(formula.dataset.latex);
      say("Copied as LaTeX", near);
    } catch {
      prompt("The formula as LaTeX", formula.dataset.latex);
    }
  }

  for (const formula of all("[data-latex]")) {
    if (formula.matches(".equation")) {
      const button = add(formula, "button", { className: "control copy", type: "button", textContent: "Copy LaTeX" });
      button.onclick = () => copy(formula, button);
    } else if (!formula.closest("a")) {
      formula.classList.add("copies");
      formula.onclick = () => getSelection().isCollapsed && copy(formula, formula);
    }
  }

  // Themes

  const root = document.documentElement;
  const toggle = add(document.querySelector(".masthead") || report, "button", { className: "control theme", type: "button" });
  const isDark = () => (root.dataset.theme ? root.dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches);

  function show(theme) {
    if (theme) root.dataset.theme = theme;
    toggle.textContent = isDark() ? "Light theme" : "Dark theme";
  }

  function stored(theme) {
    try {
      if (theme) localStorage.setItem("cmreport-theme", theme);
      return localStorage.getItem("cmreport-theme");
    } catch {
      return theme; // Some browsers deny storage to files opened from disk.
    }
  }

  show(stored());
  toggle.onclick = () => show(stored(isDark() ? "light" : "dark"));
})();
