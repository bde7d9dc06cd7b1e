const MOST_LISTED = 100;

function verdict(result) {
  if (result === null) return element("span", "badge none", "can't run");
  return element("span", `badge ${result}`, result ? "✓ True" : "✕ False");
}

// A popover, so that it lies over the page and closes on Escape or a click elsewhere.
function openMenu(frame, button, chip, choose) {
  const list = Object.assign(element("div", "choices"), { role: "menu" });
  const previews = chip.choices.some((choice) => "result" in choice);
  const title = element("div", "title", `Change the ${chip.part}`, previews && element("span", "", "the query gives"));
  const menu = Object.assign(element("div", "menu", title), { popover: "auto" });
  const pick = (text) => {
    menu.hidePopover();
    choose(text);
  };
  const item = ({ text, meaning, result }, className = "") => {
    const name = element("span", "name", element("span", chip.part, text || "(no name)"));
    if (meaning) name.append(element("small", "", meaning));
    const made = element("button", className, name, result !== undefined && verdict(result));
    return Object.assign(made, { role: "menuitem", onclick: () => pick(text) });
  };
  const fill = (typed) => {
    const found = chip.choices.filter(({ text }) => text.toLowerCase().includes(typed.toLowerCase()));
    list.replaceChildren(...found.slice(0, MOST_LISTED).map((choice) => item(choice)));
    if (typed && !found.some(({ text }) => text === typed)) list.prepend(item({ text: typed, meaning: "as typed" }));
    if (found.length > MOST_LISTED) list.append(element("p", "", `${found.length - MOST_LISTED} more: type to narrow`));
  };
  if (chip.part === "value") {
    const input = Object.assign(element("input"), { placeholder: "Type a value", ariaLabel: "Value", maxLength: 200 });
    input.oninput = () => fill(input.value.trim());
    input.onkeydown = (event) => {
      if (event.key !== "Enter" || event.isComposing || !input.value.trim()) return;
      // Focus returns to the chip, which the same key would otherwise press.
      event.preventDefault();
      pick(input.value.trim());
    };
    menu.append(input);
  }
  fill("");
  menu.append(list);
  menu.onkeydown = (event) => {
    // Streamlit's one-letter shortcuts can't see that a field inside a shadow root has the focus.
    event.stopPropagation();
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (!step) return;
    event.preventDefault();
    const stops = [...menu.querySelectorAll("input, button")];
    stops.at((stops.indexOf(frame.getRootNode().activeElement) + step) % stops.length).focus();
  };
  menu.ontoggle = (event) => {
    button.ariaExpanded = String(event.newState === "open");
    if (event.newState === "closed") menu.remove();
  };
  frame.append(menu);
  menu.showPopover();
  place(menu, button.getBoundingClientRect());
  menu.querySelector("input, button")?.focus({ preventScroll: true });
}

function place(menu, anchor) {
  const fitsBelow = anchor.bottom + menu.offsetHeight + 12 < innerHeight;
  const top = fitsBelow ? anchor.bottom + 4 : anchor.top - menu.offsetHeight - 4;
  menu.style.top = `${Math.max(8, top)}px`;
  menu.style.left = `${Math.max(8, Math.min(anchor.left, innerWidth - menu.offsetWidth - 8))}px`;
}
