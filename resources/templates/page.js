const LONGEST_LIST = 30; // more levels than this are searched for, not picked
const MOST_SHARES = 6;
const SMALLEST_FIT = 0.6; // below this the picture's text cannot be read, so it scrolls instead
const TIE = 1e-12;
const SOMETHING_ELSE = "(something else)";
const LOCAL_COMMA = (0.5).toLocaleString().includes(",");
const LOCAL_DAY_FIRST = /31.*12/.test(new Date(2000, 11, 31).toLocaleDateString());

const byId = (id) => document.getElementById(id);
const listed = (words) => new Intl.ListFormat("en-GB").format(words);
const figure = (value, digits) => value.toLocaleString("en-GB", { maximumFractionDigits: digits });
const cases = (rows) => `${figure(rows, 2)} past case${rows === 1 ? "" : "s"}`;
const isMissing = (value) => value === null || Number.isNaN(value);
const note = (text) => byId("notes").append(make("p", { className: "note" }, text));

function make(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

function percent(share) {
  if (share >= 0.9995 && share < 1 - TIE) return "99.9%";
  return share > TIE && share < 0.0005 ? "<0.1%" : `${figure(100 * share, 1)}%`;
}

/** A number, a time or a date of this column, in few digits. */
function shown(column, value) {
  if (column.kind === "date") {
    const timeStyle = value % DAY ? "medium" : undefined;
    return momentOf(value).toLocaleString("en-GB", { dateStyle: "long", timeStyle, timeZone: "UTC" });
  }
  if (column.clock) {
    const whole = Math.round(Math.abs(value));
    const inMinutes = column.clock === "m:ss" && whole < 3600;
    const parts = [Math.floor(whole / 3600), Math.floor(whole / 60) % 60, whole % 60];
    const [first, ...rest] = parts.slice(inMinutes ? 1 : 0, column.clock === "h:mm" && !parts[2] ? 2 : 3);
    return (value < 0 ? "-" : "") + [first, ...rest.map((part) => String(part).padStart(2, "0"))].join(":");
  }
  return value.toLocaleString("en-GB", Math.abs(value) < 1000 ? { maximumSignificantDigits: 4 } : { maximumFractionDigits: 0 });
}

// The form. It asks for the original columns, and each field gives a text.

/** As Treewright's own form reads: by the training table's notation first, and then by the reader's. */
function readTyped(column, text) {
  if (column.kind === "category") return read(column, text);
  if (column.kind === "numeric") {
    return read({ ...column, comma_marks: column.comma_marks + (LOCAL_COMMA ? "," : "") }, text);
  }
  const value = read(column, text);
  return Number.isNaN(value) ? read({ ...column, day_first: LOCAL_DAY_FIRST }, text) : value;
}

function listField(column) {
  const options = column.words.map((word) => new Option(word));
  const input = make("select", {}, new Option(""), ...options, new Option(SOMETHING_ELSE));
  return { input, text: () => ["", ...column.levels, SOMETHING_ELSE][input.selectedIndex] };
}

function typedField(column, place) {
  const input = make("input", { spellcheck: false });
  const field = { input, text: () => column.levels?.[column.words.indexOf(input.value)] ?? input.value, extras: [] };
  if (column.kind === "date") input.placeholder = "2024-12-31";
  else if (column.clock) input.placeholder = "12:30";
  else if (column.kind === "numeric") {
    input.inputMode = "decimal";
    // A phone's number keyboard may have no minus.
    const flip = () => fill(input, input.value.startsWith("-") ? input.value.slice(1) : `-${input.value}`);
    if (column.span?.[0] < 0) field.extras.push(make("button", { type: "button", className: "sign", ariaLabel: "Change the sign", onclick: flip }, "±"));
  } else if (Object.values(column.searched).some(Boolean)) {
    field.extras.push(optionBoxes(column, input));
  } else {
    input.placeholder = column.words.length ? "Type to search" : "";
    input.setAttribute("list", `levels-${place}`);
    field.extras.push(make("datalist", { id: `levels-${place}` }));
    for (const word of column.words) field.extras[0].append(make("option", { value: word }));
  }
  return field;
}

/** For a tick-all-that-apply column: the boxes write its text. */
function optionBoxes(column, input) {
  const options = Object.entries(column.searched).filter(([, separator]) => separator);
  const boxes = options.map(([value]) => make("input", { type: "checkbox", value }));
  const write = () => fill(input, boxes.filter((box) => box.checked).map((box) => box.value).join(options[0][1]));
  return make("div", { className: "options", oninput: write }, ...boxes.map((box) => make("label", {}, box, box.value)));
}

function fill(input, text) {
  input.value = text;
  update();
}

const fields = new Map(
  model.inputs.map((column, place) => {
    const isOpen = Object.keys(column.searched).length || model.columns.some(({ sources }) => own(sources, column.name)?.kind === "numeric");
    const isList = !isOpen && column.levels?.length && column.levels.length <= LONGEST_LIST;
    const field = (isList ? listField : typedField)(column, place);
    const remark = make("p", { className: "remark", id: `remark-${place}` });
    field.input.setAttribute("aria-describedby", remark.id);
    const hint = make("small", {}, column.range && `Seen from ${column.range}`);
    const label = make("label", {}, column.name, field.input);
    byId("case").append(make("div", { className: "field" }, label, ...(field.extras ?? []), remark, hint));
    return [column.name, { ...field, column, remark }];
  }),
);

/** Say under a field why its text cannot be read, or how it was read where it could mean two things. */
function remarkOn({ input, column, remark }, text, value) {
  remark.replaceChildren();
  input.setAttribute("aria-invalid", Number.isNaN(value));
  remark.classList.toggle("error", Number.isNaN(value));
  if (Number.isNaN(value)) {
    const wanted = column.kind === "date" ? "a real date, like 2024-12-31" : column.clock ? "a time, like 12:30" : "a number";
    remark.append(`This needs ${wanted}. For now it counts as blank.`);
  } else if (column.kind === "category" || !text.trim()) return;
  else if (value === null) remark.append("Read as blank.");
  else if (column.kind === "date") remark.append(/^\d{4}-\d\d-\d\d$/.test(text) ? "" : `Read as ${shown(column, value)}.`);
  else if (!column.clock) {
    const other = ["", ",."].map((marks) => read({ ...column, comma_marks: marks }, text)).find((each) => each !== value);
    if (Number.isFinite(other)) {
      const use = make("button", { type: "button", onclick: () => fill(input, beyondDoubt(other)) }, `I mean ${beyondDoubt(other)}`);
      remark.append(`Read as ${beyondDoubt(value)}${Math.abs(value) < Math.abs(other) ? ", with decimals" : ""}. `, use);
    } else if (Number(text.replace(",", ".")) !== value) remark.append(`Read as ${beyondDoubt(value)}.`);
  }
}

/** With the reader's decimal mark, and never three decimals, which look like thousands. */
function beyondDoubt(value) {
  return String(value).replace(/\.\d{3}$/, "$&0").replace(".", LOCAL_COMMA ? "," : ".");
}

// The model.

const features = new Map(model.columns.map((column) => [column.name, column]));
const inputsOf = (name) => (features.get(name).formula ? Object.keys(features.get(name).sources) : [name]);

function childFor(node, value) {
  if (isMissing(value)) return node.blank;
  if (value === NEW) return node.new;
  if (node.levels) return own(node.levels, value) ?? node.other;
  const amount = typeof value === "string" ? features.get(node.column).levels.indexOf(value) : value;
  return node.first + node.at_most.filter((threshold) => amount > threshold).length;
}

/** Every node that the case reaches, parents first, with the part of the case that gets there. */
function follow(values) {
  const reached = new Map([[0, 1]]);
  for (const [number, weight] of reached) {
    const node = model.nodes[number];
    if (node.answer) continue;
    const child = childFor(node, values.get(node.column));
    for (const [branch, share] of child === null ? node.shares : [[child, 1]]) {
      if (share > 0) reached.set(branch, weight * share);
    }
  }
  return reached;
}

/** The class probabilities, or the one number, of the leaves that the case reaches. */
function blend(reached) {
  const outputs = new Array(model.classes.length || 1).fill(0);
  let total = 0;
  for (const [number, share] of reached) {
    const { answer, blend_factor = 1 } = model.nodes[number];
    if (!answer) continue;
    total += share * blend_factor;
    answer.forEach((part, place) => (outputs[place] += share * blend_factor * part));
  }
  return outputs.map((part) => part / total);
}

/** The positions of the classes that the decision rule finds equally good. The first is the answer. */
function decide(shares) {
  const { weights, costs, outcome, cutoff, tie_order } = model.decision;
  if (cutoff !== null && shares[outcome] >= cutoff - TIE) return [outcome];
  const choices = tie_order.filter((code) => cutoff === null || code !== outcome);
  const merits = shares.map((share, code) =>
    costs.length ? -costs.reduce((sum, row, actual) => sum + shares[actual] * row[code], 0) : share * weights[code],
  );
  const enough = Math.max(...choices.map((code) => merits[code])) - TIE * Math.max(...merits.map(Math.abs));
  return choices.filter((code) => merits[code] >= enough);
}

// The answer.

function showNotes(given, wanted, rows) {
  for (const [name, value] of given) {
    const { span, range, searched } = fields.get(name).column;
    if (value === NEW && !Object.keys(searched).length) note(`The model never saw this value of ${name}.`);
    else if (Number.isNaN(value)) note(`${name} cannot be read, so it counts as blank.`);
    else if (span && typeof value === "number" && (value < span[0] || value > span[1])) {
      note(`${name} is outside what the model has seen, ${range}.`);
    }
  }
  if (wanted.length) {
    const names = wanted.length > 4 ? [...wanted.slice(0, 3), `${wanted.length - 3} more`] : wanted;
    note(`Provisional: ${listed(names)} ${wanted.length > 1 ? "are" : "is"} blank.`);
  }
  if (rows <= 0) note("No past case came this way, so the answer is that of the question above.");
  else if (rows < model.few - 1e-9) note(`This answer rests on only ${cases(rows)}.`);
}

function showAmount([value], reached) {
  const { target } = model;
  byId("answer").append(`${target.name}: about `, make("data", { value }, shown(target, value)));
  const leaves = [...reached].map(([number, share]) => ({ ...model.nodes[number], share })).filter((node) => node.answer);
  const variance = leaves.reduce((sum, leaf) => sum + leaf.share * (leaf.spread ** 2 + (leaf.answer[0] - value) ** 2), 0);
  const range = leaves.length === 1 && leaves[0].range?.map((end) => shown(target, end));
  if (range) byId("verdict").append(`8 in 10 such cases lay between ${range[0]} and ${range[1]}.`);
  else if (variance > 0) byId("verdict").append(`Give or take ${shown(target, Math.sqrt(variance))}.`);
  return "var(--accent)";
}

function showClass(outputs) {
  const { outcome, cutoff } = model.decision;
  const [answer, ...tied] = decide(outputs);
  const nameOf = (code) => model.classes[code].name;
  const word = make("span", { id: "class" }, nameOf(answer));
  const verdict = [`${model.target.name}: `, word, `, ${percent(outputs[answer])}`];
  if (outcome === null) byId("answer").append(...verdict);
  else {
    byId("answer").append(`${model.target.name}: ${percent(outputs[outcome])} chance of ${nameOf(outcome)}`);
    byId("verdict").append(`Over all cases it is ${percent(model.usual_rate)}. The answer: `, make("b", {}, ...verdict.slice(1)), ".");
  }
  if (tied.length) note(`It is a tie between ${listed([answer, ...tied].map(nameOf))}. The model gives the first.`);
  else if (outputs[answer] < Math.max(...outputs) - TIE) {
    const cause = cutoff === null ? "some mistakes cost more than others" : `it answers ${nameOf(outcome)} from a chance of ${percent(cutoff)}`;
    note(`The model does not give the likeliest answer here, because ${cause}.`);
  }
  let shares = model.classes.map((entry, code) => ({ ...entry, share: outputs[code] }));
  if (shares.length > MOST_SHARES) {
    shares = shares.filter((entry) => entry.share > 0).sort((a, b) => b.share - a.share).slice(0, MOST_SHARES);
  }
  for (const { name, colour, share } of shares) {
    const bar = make("div", { className: "bar" }, make("div", { style: `width: ${100 * share}%; background: ${colour}` }));
    byId("shares").append(make("span", {}, name), bar, make("data", { value: share }, percent(share)));
  }
  return model.classes[outcome ?? answer].colour;
}

/** A number is given by the bounds that it meets, and a category by itself. */
function clause(name, value, condition) {
  const column = features.get(name);
  if (isMissing(value)) return `${name} is blank`;
  if (column.levels) return `${name} is ${value === NEW ? "something new" : column.words[column.levels.indexOf(value)]}`;
  return condition.textContent.replace(/ or blank$/, "") + (column.formula ? ` (it is ${shown(column, value)})` : "");
}

/** Says why the case gets its answer, and gives each column's clause by its name. A blend has none. */
function showGrounds(values, asked, leaves, rows) {
  if (leaves.length > 1) {
    byId("support").append(`A blend of ${figure(leaves.length, 0)} rules, with ${cases(rows)}`);
    byId("reason").append("Where a value has no branch, every branch is followed, in proportion to its past cases.");
    return new Map();
  }
  const row = byId(`rule-${leaves[0].rule}`);
  const clauses = asked.map((name, place) => clause(name, values.get(name), row.cells[1].querySelectorAll("span")[place]));
  row.classList.add("lit");
  byId("support").append(make("a", { href: `#${row.id}` }, `Rule ${leaves[0].rule}`), ` · ${cases(rows)} like this one`);
  byId("reason").append(clauses.length ? `Because ${listed(clauses)}.` : "The tree asks nothing, so every case gets this answer.");
  return new Map(asked.map((name, place) => [name, clauses[place]]));
}

function update() {
  const textOf = (name) => fields.get(name).text();
  const given = new Map([...fields].map(([name, { column }]) => [name, readTyped(column, textOf(name))]));
  const values = new Map([...features].map(([name, column]) => [name, featureValue(column, textOf, readTyped)]));
  // Nothing ticked, or no text to search, is an answer too.
  const isEmpty = given.size > 0 && [...given.values(), ...values.values()].every((value) => value === null);
  const reached = isEmpty ? new Map([[0, 1]]) : follow(values);
  const nodes = [...reached.keys()].map((number) => model.nodes[number]);
  const asked = [...new Set(nodes.filter((node) => !node.answer).map((node) => node.column))];
  const needed = new Set(asked.filter((name) => values.get(name) === null).flatMap(inputsOf));
  const wanted = [...needed].filter((name) => given.get(name) === null);

  for (const id of ["answer", "verdict", "support", "reason", "notes", "shares"]) byId(id).replaceChildren();
  byId("rules").querySelector(".lit")?.classList.remove("lit");
  for (const [name, field] of fields) {
    field.input.classList.toggle("wanted", name === wanted[0]);
    remarkOn(field, textOf(name), given.get(name));
  }
  byId("answer").classList.toggle("waiting", isEmpty);
  let colour = "var(--border)";
  let clauses = new Map();
  if (isEmpty) {
    byId("answer").append("Fill in what you know");
    byId("support").append(`Start with ${wanted[0]}. Any field may stay blank.`);
  } else {
    const leaves = nodes.filter((node) => node.answer);
    const rows = leaves.reduce((total, leaf) => total + leaf.rows, 0);
    colour = (model.classes.length ? showClass : showAmount)(blend(reached), reached);
    clauses = showGrounds(values, asked, leaves, rows);
    showNotes(given, wanted, rows);
  }
  document.body.style.setProperty("--answer", colour);
  byId("glance").textContent = isEmpty ? "" : byId("answer").textContent + (wanted.length ? " (so far)" : "");
  light(isEmpty ? null : reached, clauses);
}

// The picture.

const frame = byId("picture");
const picture = frame.querySelector("svg");
const natural = picture.viewBox.baseVal;
const parts = [...picture.querySelectorAll("[data-node], [data-edge]")];
const cardOf = (number) => picture.querySelector(`[data-node="${number}"]`);
let scale = 1;
let isZoomed = false; // by the reader; until then the picture follows the room that it has
let focus = cardOf(0); // the last card that the whole case reaches

function centre() {
  const box = focus.getBoundingClientRect();
  const room = frame.getBoundingClientRect();
  frame.scrollBy((box.left + box.right - room.left - room.right) / 2, (box.top + box.bottom - room.top - room.bottom) / 2);
}

function light(reached, clauses) {
  for (const part of parts) {
    const isReached = reached?.has(Number(part.dataset.node ?? part.dataset.edge));
    part.classList.toggle("lit", isReached === true);
    part.classList.toggle("faded", isReached === false);
  }
  const path = [...(reached ?? [[0, 1]])].filter(([, weight]) => weight > 1 - TIE).map(([number]) => number);
  focus = cardOf(path.findLast(cardOf));
  // Below a folded card, the path goes on in words.
  const hidden = path.slice(0, -1).filter((_, place) => !cardOf(path[place + 1])).map((number) => model.nodes[number].column);
  const steps = [...new Set(hidden)].map((name) => make("span", {}, clauses.get(name) ?? `it asks about ${name}`));
  const { rule } = model.nodes[path.at(-1)];
  if (steps.length && rule) steps.push(make("b", {}, `Rule ${rule}: ${byId(`rule-${rule}`).cells[2].textContent}`));
  byId("onward").replaceChildren(...(steps.length ? ["Inside the folded card:", ...steps] : []));
  zoomTo(isZoomed ? scale : Math.max(fitted(), SMALLEST_FIT));
}

function zoomTo(wanted) {
  picture.style.cssText = `max-width: none; width: ${Math.floor(natural.width * wanted)}px`;
  scale = wanted;
  centre();
}

function fitted() {
  picture.style.cssText = "max-width: none; width: 1px; height: 200vh"; // so that the frame takes all its room
  return Math.min(1.2, frame.clientWidth / natural.width, (frame.clientHeight - 2) / natural.height);
}

const zooms = { fit: fitted, larger: () => Math.min(4, scale * 1.3), smaller: () => Math.max(fitted() / 2, scale / 1.3) };
for (const [id, wanted] of Object.entries(zooms)) {
  byId(id).onclick = () => {
    isZoomed = true;
    zoomTo(wanted());
  };
}
byId("all-rules")?.addEventListener("click", (event) => {
  byId("rules").classList.add("all");
  event.target.remove();
});
byId("case").oninput = update;
byId("case").onreset = () => setTimeout(update); // the fields are emptied after this event
byId("case").onsubmit = (event) => event.preventDefault();
// While the form is on the screen and the answer is not, a bar at the bottom gives it.
const onScreen = new Map();
const watcher = new IntersectionObserver((changes) => {
  for (const { target, isIntersecting } of changes) onScreen.set(target.id, isIntersecting);
  byId("glance").hidden = onScreen.get("answer") || !onScreen.get("case");
}, { rootMargin: "-24px 0px" });
for (const id of ["answer", "case"]) watcher.observe(byId(id));
addEventListener("resize", update);
update();
