// Filters the index as one types. Without it, the index shows everything.
(() => {
  "use strict";
  const folded = text => text.normalize("NFKD").replace(/\p{M}/gu, "").replace(/’/g, "'").toLowerCase();
  const search = document.querySelector(".search");
  const [field, status] = search.children;
  const entries = [...document.querySelectorAll("[data-words]")].map(
    element => [element, folded(`${element.textContent} ${element.dataset.words}`)]
  );

  function filter() {
    // Quotes keep a phrase together, and so does the "not" of a verdict.
    const typed = folded(field.value).replace(/[“”„]/g, '"').replace(/\bnot[-\s]+/g, "not ");
    const wanted = [...typed.matchAll(/"([^"]*)"?|(?:not )?\S+/g)].map(match => match[1] ?? match[0]);
    for (const [element, text] of entries) element.hidden = !wanted.every(word => text.includes(word));
    const found = entries.filter(([element]) => !element.hidden).length;
    status.textContent = !wanted.length ? "" : found ? `${found} of ${entries.length}` : "Nothing matches";
  }

  field.addEventListener("input", filter);
  addEventListener("pageshow", filter);
  search.hidden = false;
})();
