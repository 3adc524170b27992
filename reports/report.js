// Conveniences only. The report reads well without them, and no figure is worked out here.
const all = (selector, root = document) => [...root.querySelectorAll(selector)];
const add = (parent, tag, properties) =>
  parent.appendChild(Object.assign(document.createElement(tag), properties));

for (const heading of all("main > h2")) {
  heading.id = heading.textContent.toLowerCase().replace(/\W+/g, "-");
  add(document.querySelector("nav"), "a", { href: `#${heading.id}`, textContent: heading.textContent });
}

for (const figure of all(".code")) {
  const code = figure.querySelector("code");
  const button = add(figure, "button", { className: "copy", textContent: "Copy" });
  button.onclick = async () => {
    try {
      await navigator.clipboard.writeText(code.textContent);
      button.textContent = "Copied";
    } catch {
      // A page served over plain HTTP has no clipboard.
      getSelection().selectAllChildren(code);
      button.textContent = "Selected";
    }
    setTimeout(() => (button.textContent = "Copy"), 1500);
  };
}

for (const tabs of all(".tabs")) {
  const figures = all(".code", tabs);
  const bar = Object.assign(document.createElement("div"), { className: "tab-bar" });
  const buttons = figures.map((figure, chosen) =>
    add(bar, "button", {
      textContent: figure.querySelector("figcaption").textContent,
      onclick() {
        figures.forEach((other, at) => other.classList.toggle("behind", at !== chosen));
        buttons.forEach((button, at) => (button.ariaPressed = at === chosen));
      },
    }),
  );
  tabs.prepend(bar);
  buttons[0]?.click();
}

for (const slider of all(".slider")) {
  const input = slider.querySelector("input");
  const stops = all("[data-stop]", slider);
  input.oninput = () => {
    stops.forEach((stop, at) => (stop.hidden = at !== input.valueAsNumber));
    input.ariaValueText = slider.querySelector("output").value = stops[input.value].dataset.stop;
  };
}

addEventListener("beforeprint", () => all("details").forEach((details) => (details.open = true)));
