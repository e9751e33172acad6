// Shows HTML that the server has escaped, and follows its links without loading the page anew.
export default function ({ data, parentElement, setTriggerValue }) {
  const main =
    parentElement.querySelector("main") ?? parentElement.appendChild(document.createElement("main"));
  main.lang = document.documentElement.lang = data.language;
  if (main.shown !== data.html) {
    const place = () => main.querySelector("[data-place]")?.dataset.place;
    const before = place();
    main.innerHTML = main.shown = data.html;
    if (before !== place()) main.scrollIntoView({ block: "end" });
    // On a phone the tabs scroll sideways.
    const tab = main.querySelector("nav [aria-current]");
    tab?.parentElement.scrollTo(tab.offsetLeft - tab.parentElement.clientWidth / 2, 0);
  }
  main.onclick = (event) => {
    const link = event.target.closest('a[href^="?"]');
    if (link && !(event.ctrlKey || event.metaKey || event.shiftKey)) {
      event.preventDefault();
      setTriggerValue("link", link.getAttribute("href"));
    }
  };
}
