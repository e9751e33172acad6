// Offers names while a formula is typed. Arrow keys and Enter or Tab take one, as does a click.
const MOST = 8;
const WORD = /[\p{L}_][\p{L}\p{N}_]*$/u;
const folded = (text) => text.normalize("NFKC").toLowerCase();

function offerNames(box, number) {
  const names = JSON.parse(box.form.dataset.names);
  const list = Object.assign(document.createElement("ul"), { className: "offers", id: `offers-${number}`, role: "listbox", hidden: true });
  let offered = [], chosen = -1;
  box.after(list);
  Object.assign(box, { role: "combobox", ariaAutoComplete: "list", ariaExpanded: "false", ariaLabel: box.previousElementSibling.textContent });
  box.setAttribute("aria-controls", list.id);

  // Nothing is offered inside quotes, or for the unit of a number.
  function typed() {
    const before = box.value.slice(0, box.selectionStart), word = before.match(WORD)?.[0] ?? "";
    return before.split(/["'“”]/).length % 2 && !/\p{N}$/u.test(before.slice(0, -word.length)) ? word : "";
  }

  function show(items, at = -1) {
    [offered, chosen] = [items, at];
    list.replaceChildren(...items.map(([name, label], index) => {
      const item = Object.assign(document.createElement("li"), { role: "option", id: `${list.id}-${index}`, ariaSelected: index === at });
      item.append(Object.assign(document.createElement("b"), { textContent: name }), Object.assign(document.createElement("small"), { textContent: label }));
      item.addEventListener("mousedown", (event) => { event.preventDefault(); take(name); });
      return item;
    }));
    list.hidden = !items.length;
    box.ariaExpanded = items.length > 0;
    box.setAttribute("aria-activedescendant", at < 0 ? "" : `${list.id}-${at}`);
  }

  function take(name) {
    box.setRangeText(name, box.selectionStart - typed().length, box.selectionStart, "end");
    box.dispatchEvent(new Event("input", { bubbles: true }));
    show([]);
  }

  box.addEventListener("input", () => {
    const word = folded(typed());
    const holding = word && !/^(and|or|not|in)$/.test(word) ? names.filter((pair) => pair.some((text) => folded(text).includes(word))) : [];
    const order = ([name]) => (name.startsWith(word) ? 0 : 1000) + name.length;
    show(holding.sort((a, b) => order(a) - order(b)).slice(0, MOST));
  });
  box.addEventListener("keydown", (event) => {
    if (event.isComposing || !offered.length) return;
    const step = { ArrowDown: 1, ArrowUp: offered.length - (chosen >= 0) }[event.key];
    if (step !== undefined) show(offered, (chosen + step) % offered.length);
    else if (event.key === "Escape") show([]);
    else if (["Enter", "Tab"].includes(event.key) && chosen >= 0) take(offered[chosen][0]);
    else return;
    event.preventDefault();
  });
  box.addEventListener("blur", () => show([]));
}

document.querySelectorAll(".formula input").forEach(offerNames);
