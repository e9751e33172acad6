
// Every control is a link or a form that works without this. It only keeps what has been typed.
document.documentElement.classList.add("scripted");
const PAUSE_MS = 250;

function withValues(address, form) {
  const url = new URL(address, location.href);
  for (const { name, value } of form.querySelectorAll(".field [name]")) {
    if (value.trim()) url.searchParams.set(name, value);
    else url.searchParams.delete(name);
  }
  return url;
}

// The address and this page's links follow each key, and the list follows at the first pause.
function applyAsTyped(form) {
  let timer, request, isPressed = false, afterPress;
  const shown = () => document.getElementById("shown");

  function relink() {
    for (const link of document.querySelectorAll("#shown a[href^='/?'], .bar-of-site a[href]:not(.brand)")) {
      const url = new URL(link.href);
      if (url.searchParams.get("page") !== document.documentElement.dataset.page) continue;
      const typed = withValues(url, form);
      if (url.searchParams.get("market") !== new URLSearchParams(location.search).get("market")) typed.searchParams.delete("sector");
      link.setAttribute("href", `/${typed.search}`);
    }
  }

  async function refresh() {
    request = new AbortController();
    const { signal } = request;
    try {
      const html = await (await fetch(location.href, { signal })).text();
      const fresh = new DOMParser().parseFromString(html, "text/html");
      // To replace a link between a press and its release would lose the click.
      if (isPressed) await new Promise((resolve) => { afterPress = resolve; });
      if (signal.aborted) return;
      const focused = [...shown().querySelectorAll("a")].indexOf(document.activeElement);
      document.querySelectorAll("[data-live]").forEach((old) => old.replaceWith(fresh.getElementById(old.id)));
      shown().querySelectorAll("a")[focused]?.focus({ preventScroll: true });
      document.title = fresh.title;
      document.getElementById("unreachable").hidden = true;
    } catch {
      if (!signal.aborted) document.getElementById("unreachable").hidden = false;
    }
  }

  function apply() {
    const url = withValues(location.href, form);
    ["from_row", "saved", "replaced"].forEach((name) => url.searchParams.delete(name));
    url.searchParams.set("page", document.documentElement.dataset.page);
    history.replaceState(null, "", url);
    relink();
    shown().setAttribute("aria-busy", "true");
    request?.abort();
    clearTimeout(timer);
    timer = setTimeout(refresh, PAUSE_MS);
  }

  form.addEventListener("input", apply);
  addEventListener("pointerdown", () => { isPressed = true; });
  for (const end of ["pointerup", "pointercancel", "contextmenu", "blur"]) {
    addEventListener(end, () => setTimeout(() => { isPressed = false; afterPress?.(); }));
  }
  addEventListener("pageshow", (event) => { if (event.persisted && shown().ariaBusy) refresh(); });
  // A quick reader types before this script has come.
  if ([...form.querySelectorAll(".field input")].some((box) => box.value !== box.defaultValue)) apply();
}

// A choice by mouse or finger applies at once. Arrow keys pass over days, so they wait for the button.
function chooseDay(form) {
  const select = form.querySelector("select");
  const go = () => {
    const url = new URL(location.href);
    url.searchParams.set("date", select.value);
    ["from_row", ...(select.value ? [] : ["date"])].forEach((name) => url.searchParams.delete(name));
    location.assign(url);
  };
  select.addEventListener("keydown", () => form.classList.add("by-keys"));
  select.addEventListener("pointerdown", () => form.classList.remove("by-keys"));
  select.addEventListener("change", () => form.classList.contains("by-keys") || go());
  form.addEventListener("submit", (event) => { event.preventDefault(); go(); });
  addEventListener("pageshow", (event) => event.persisted && form.reset());
}

document.querySelectorAll("form.live").forEach(applyAsTyped);
document.querySelectorAll("form.day").forEach(chooseDay);
for (const choice of document.querySelectorAll("[data-section]")) {
  const heading = document.getElementById(choice.dataset.section)?.firstElementChild;
  if (heading) heading.after(choice);
  else choice.remove();
}
document.querySelector(".field.name input")?.addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || event.isComposing) return;
  event.preventDefault();
  event.target.form.querySelector("[formmethod=post]").click();
});
// A backtest or a search takes a while, so the old result fades until the new one comes.
document.querySelector("form.fields:not(.live)")?.addEventListener("submit", () => {
  const shown = document.getElementById("shown");
  shown.ariaBusy = "true";
  addEventListener("pagehide", () => { shown.ariaBusy = null; });
});
// Empty boxes stay out of the address.
addEventListener("formdata", ({ formData }) => {
  [...formData].forEach(([name, value]) => value.trim() || formData.delete(name));
});
if (matchMedia("(max-width: 46rem)").matches) document.querySelector(".folded:not([data-used])")?.removeAttribute("open");
