"use strict";
// Searching, filtering and sorting of rows that are already in the page. Text is never parsed as HTML.
const FIRST_PAGE = matchMedia("(max-width: 46rem)").matches ? 10 : 20, NEXT_PAGE = 100;
const SMALLEST_FIRST = ["rank", "stock", "tier", "per", "pbr", "lot"];

// Width, case and the kind of kana make no difference to a search.
const folded = (text) => text.normalize("NFKC").toLowerCase()
  .replace(/[ぁ-ゖ]/g, (kana) => String.fromCharCode(kana.charCodeAt(0) + 0x60));

function sortKey(cell) {
  const text = cell.firstChild.textContent;
  if (cell.tagName === "TH") return text;
  const number = parseFloat(cell.dataset.order ?? text.replace("−", "-").replace(/[,Q]/g, ""));
  return Number.isNaN(number) ? null : number;
}

function browse(browser) {
  const find = (selector) => browser.querySelector(selector);
  const [body, search, sector, more] = ["tbody", "input", "select", ".more"].map(find);
  const views = [...browser.querySelectorAll("[data-view]")];
  const headings = [...browser.querySelectorAll("thead th")];
  const rows = [...body.rows].map((element) => ({
    element,
    name: folded(element.querySelector("th").firstChild.textContent),
    sector: element.querySelector("i").textContent,
  }));
  let sorted = rows, view = "";

  function show(limit = FIRST_PAGE) {
    const wanted = folded(search.value.trim());
    const matches = sorted.filter((row) => row.name.includes(wanted)
      && (!view || row.element.classList.contains(view))
      && (!sector?.value || row.sector === sector.value));
    body.replaceChildren(...matches.slice(0, limit).map((row) => row.element));
    find(".none").hidden = matches.length > 0;
    more.hidden = matches.length <= limit;
    more.querySelector("small").textContent = `${limit} / ${matches.length}`;
    views.forEach((button) => button.setAttribute("aria-pressed", button.dataset.view === view));
  }

  function sortBy(heading) {
    const now = heading.getAttribute("aria-sort");
    const ascending = now ? now === "descending" : SMALLEST_FIRST.includes(heading.dataset.column);
    headings.forEach((other) => other.removeAttribute("aria-sort"));
    heading.setAttribute("aria-sort", ascending ? "ascending" : "descending");
    // What is not known comes last either way.
    sorted = rows.map((row) => [sortKey(row.element.cells[heading.cellIndex]), row])
      .sort(([a], [b]) => (a === null) - (b === null) || ((a > b) - (a < b)) * (ascending ? 1 : -1))
      .map(([, row]) => row);
    show();
  }

  // A search looks through every stock, so that one outside the chosen view is still found.
  search.addEventListener("input", () => { view = ""; show(); });
  sector?.addEventListener("change", () => show());
  more.addEventListener("click", () => show(body.rows.length + NEXT_PAGE));
  views.forEach((button) => button.addEventListener("click", () => { view = button.dataset.view; show(); }));
  headings.forEach((heading) => heading.addEventListener("click", () => sortBy(heading)));
  find(".controls").hidden = false;
  browser.classList.add("live");
  show();
}

function openCard() {
  const card = document.querySelector(".evaluation:target");
  if (!card) return;
  card.closest(".rest")?.setAttribute("open", "");
  card.querySelector("details").open = true;
  card.scrollIntoView();
}

document.querySelectorAll(".browser").forEach(browse);
addEventListener("hashchange", openCard);
addEventListener("load", openCard);
