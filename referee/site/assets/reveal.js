// The reveal. Its slides are an opening and then the places, of which one is shown at a time.

const PASSED_SHOWN = 4;
// A presenter's remote control sends Page Down and Page Up.
const KEYS_ON = [" ", "Enter", "ArrowRight", "ArrowDown", "PageDown"];
const KEYS_BACK = ["Backspace", "ArrowLeft", "ArrowUp", "PageUp"];

function startReveal(reveal) {
  const slides = [...reveal.querySelector(".slides").children];
  const passed = [...reveal.querySelectorAll(".passed li")].reverse();
  let at = 0;

  function move(steps) {
    at = Math.max(0, Math.min(at + steps, slides.length - 1));
    slides.forEach((slide, number) => (slide.hidden = number !== at));
    passed.forEach((place, number) => {
      const since = at - (number + 1);
      place.hidden = since < 1 || since > PASSED_SHOWN;
    });
    byId("reveal-back").disabled = at === 0;
    byId("reveal-next").disabled = at === slides.length - 1;
  }

  reveal.addEventListener("click", ({ target }) => {
    if (!target.closest("a")) move(target.id === "reveal-back" ? -1 : 1);
  });
  addEventListener("keydown", (event) => {
    const steps = KEYS_ON.includes(event.key) - KEYS_BACK.includes(event.key);
    const pressesControl = [" ", "Enter"].includes(event.key) && event.target.closest("a, button");
    if (!steps || pressesControl || event.altKey || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    if (!event.repeat) move(steps); // or a key that is held would give the winner away
  });
}

if (byId("reveal-next")) startReveal(byId("reveal"));
