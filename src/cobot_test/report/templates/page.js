// What the table and the charts share. Users' text reaches the page only as textContent.
const data = JSON.parse(document.getElementById("data").textContent);
const rows = data.tests.id.map((_, row) => row);

const colour = (name) =>
  getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
const causeColour = (number) => colour(`cause-${(number - 1) % 8}`);

function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function showNumber(value) {
  if (value === null) return "";
  return String(Number.isInteger(value) ? value : Number(value.toPrecision(3)));
}

const showValue = (axis, row) =>
  axis.choices ? String(axis.choices[axis.values[row]]) : showNumber(axis.values[row]);

for (const button of document.querySelectorAll(".command button")) {
  button.addEventListener("click", async () => {
    const command = button.previousElementSibling;
    getSelection().selectAllChildren(command);
    try {
      await navigator.clipboard.writeText(command.textContent);
      button.textContent = "Copied";
    } catch {
      button.textContent = "Selected";
    }
  });
}
