"use strict";
// Searching, filtering and sorting of rows that are already in the page. Text is never parsed as HTML.
const FIRST_PAGE = matchMedia("(max-width: 46rem)").matches ? 10 : 20, NEXT_PAGE = 100;

// As in market/names.py: width, case, kana, accents, punctuation and the legal form do not count.
const LEGAL_FORM = /株式会社|\(株\)|^the\s+|(?:[\s,.&]+(?:inc|incorporated|corp|corporation|co|company|ltd|limited|plc|llc)\b\.?)+$/g;
const folded = (text) => text.normalize("NFKC").toLowerCase().trim()
  .replace(/[ぁ-ゖ]/g, (kana) => String.fromCharCode(kana.charCodeAt(0) + 0x60))
  .replace(LEGAL_FORM, "").replaceAll("&", "and")
  .normalize("NFD").replace(/[\u0300-\u036f]/g, "").normalize("NFC").replace(/[^\p{L}\p{N}]/gu, "");
const abridged = (key) => key.replace(/ホールディングス|holdings/g, "hd").replaceAll("フィナンシャルグループ", "fg");

function sortKey(cell) {
  if (cell.dataset.v) return Number(cell.dataset.v);
  const text = cell.textContent.trim();
  if (cell.matches("th, .words")) return text.startsWith("–") ? null : text.replace("★ ", "");
  return Number.isNaN(parseFloat(text)) ? null : parseFloat(text);
}

function browse(browser) {
  const find = (selector) => browser.querySelector(selector);
  const [body, search, category, more] = ["tbody", "input", "select", ".more"].map(find);
  const filters = [...browser.querySelectorAll("[data-tag]")];
  const headings = [...browser.querySelectorAll("thead th")];
  let rows = [...body.rows], tag = "";
  const keys = new Map();

  function keysOf(row) {
    if (!keys.has(row)) {
      const names = [row.querySelector("th").firstChild?.textContent ?? "", ...row.dataset.by.split("|").slice(1)];
      const whole = names.map(folded).join("|");
      keys.set(row, `${whole}|${abridged(whole)}`);
    }
    return keys.get(row);
  }

  function show(limit = FIRST_PAGE) {
    const wanted = folded(search.value.replace(/\.t\s*$/i, "")), short = abridged(wanted);
    const matches = rows.filter((row) => (!wanted || keysOf(row).includes(wanted) || keysOf(row).includes(short))
      && [tag, category?.value].every((each) => !each || row.dataset.by.split("|")[0].split(" ").includes(each)));
    body.replaceChildren(...matches.slice(0, limit));
    find(".none").hidden = matches.length > 0;
    more.hidden = matches.length <= limit;
    more.querySelector("small").textContent = `${limit} / ${matches.length}`;
    filters.forEach((button) => button.setAttribute("aria-pressed", button.dataset.tag === tag));
  }

  function sortBy(heading) {
    const now = heading.getAttribute("aria-sort");
    const ascending = now ? now === "descending" : heading.querySelector("[data-low]") !== null
      || (heading.matches(".words") && !rows.some((row) => row.cells[heading.cellIndex].dataset.v));
    headings.forEach((other) => other.removeAttribute("aria-sort"));
    heading.setAttribute("aria-sort", ascending ? "ascending" : "descending");
    // What is not known comes last either way.
    rows = rows.map((row) => [sortKey(row.cells[heading.cellIndex]), row])
      .sort(([a], [b]) => (a === null) - (b === null) || ((a > b) - (a < b)) * (ascending ? 1 : -1))
      .map(([, row]) => row);
    show();
  }

  // A search looks through every row, so that one outside the chosen filters is still found.
  search.addEventListener("input", () => { tag = ""; if (category) category.value = ""; show(); });
  category?.addEventListener("change", () => show());
  more.addEventListener("click", () => show(body.rows.length + NEXT_PAGE));
  filters.forEach((button) => button.addEventListener("click", () => { tag = button.dataset.tag; show(); }));
  headings.forEach((heading) => heading.addEventListener("click", () => sortBy(heading)));
  find(".controls").hidden = false;
  browser.classList.add("live");
  show();
}

function openCard() {
  const card = document.querySelector(".card:target");
  if (!card) return;
  [card.closest("details"), card.querySelector("details")].forEach((each) => each?.setAttribute("open", ""));
  card.scrollIntoView();
}

document.querySelectorAll(".browser").forEach(browse);
addEventListener("hashchange", openCard);
addEventListener("load", openCard);
