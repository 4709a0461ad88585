// The codebook's and the workflows' terms, as the page says them.

export const ROLES = [
  ["feature", "Factor (feature)", "May explain the outcome."],
  ["target", "Outcome (target)", "What you want to explain or predict."],
  ["background", "Background", "Cannot be changed, like age. It is allowed for, but never a priority."],
  ["consequence", "Consequence", "Known only afterwards, like days lost. It never explains the outcome."],
  ["group", "Group (site)", "Rows that share it are not treated as independent."],
  ["time", "Time (date)", "When it happened."],
  ["id", "ID", "Who answered, or which record this is. It is never analysed."],
  ["weight", "Weight", "A sampling weight."],
  ["ignore", "Ignore", "Left out."],
];
export const ANSWERED = ["feature", "target", "background", "consequence"];

export const TYPES = [
  ["binary", "Two choices (binary)", "Two answers, such as yes and no."],
  ["ordinal", "Ordered choices (ordinal)", "Answers in order, such as never to always."],
  ["nominal", "Categories (nominal)", "Categories in no order, such as trades."],
  ["numeric", "Number", "An amount, such as hours."],
  ["multi", "Tick boxes (multi-select)", "“Select all that apply.”"],
  ["text", "Written text", "A written description. Models read it, and nothing shows it."],
];

export const KINDS = { survey: "Survey", log: "Log" };

export const ANALYSES = {
  report: "Report",
  compare: "Comparison of waves",
  monitor: "Monitor",
  incidents: "Incident analysis",
  rules: "Rules",
  train: "Training",
  predict: "Predictions",
};

export const number = (value) => value.toLocaleString("en-GB", { maximumFractionDigits: 2 });
export const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
export const when = (time) => new Date(time).toLocaleString("en-GB", { dateStyle: "medium", timeStyle: "short" });
export const size = (bytes) =>
  bytes < 1e6 ? `${Math.ceil(bytes / 1e3)} kB` : `${number(Math.round(bytes / 1e5) / 10)} MB`;
// The middle goes, as the questions of a grid differ only at their ends.
export const short = (text, most = 70) =>
  text.length > most
    ? `${text.slice(0, most * 0.55).replace(/ \S*$/, "")} … ${text.slice(-most * 0.45).replace(/^\S* /, "")}`
    : text;
export const sentence = (text) => text[0].toUpperCase() + text.slice(1) + (/[.?]$/.test(text) ? "" : ".");

export const quoted = (names) => names.map((name) => `“${name}”`).join(", ");
export const rowsAt = ({ sheet, count }) => `${sheet ? `${sheet}, row` : "Row"}${count > 1 ? "s" : ""}`;
export const EVERY_SHEET = "*";

export const percent = (share) => `${Math.round(100 * share)}%`;

// The registry records a decision in the present tense.
export const past = (decision) =>
  plain(decision)
    .replace(/\bbeats the baseline/, "beat the baseline")
    .replace("is now the champion", "became the champion")
    .replace(/\b(It|gain in skill) is /g, "$1 was ")
    .replace("It cannot be", "It could not be");

// A trained model keeps its own codebook, so only the file can be mended.
export const forPrediction = (text) =>
  text
    .replaceAll("not in the codebook", "not one that the model knows")
    .replace(/, or (in the codebook widen[^.]*|[^.;]* in the codebook)/g, "")
    .replace(", or name one with --sheet", "");

// Messages are written for those who edit the codebook as a file.
export const plain = (text) =>
  text
    .replace(/To show them, delete the line private = true\./, "To use them by name, untick “Private” under Edit.")
    .replace(/\b([Tt])he gate\b(?!')/g, "$1he data check (gate)")
    .replace("set its role in the codebook", "change its role under Columns")
    .replace("with --sheet or in the workbench", "under Sheet")
    .replace(/set positive\./, "choose the other under Edit.")
    .replace(
      /(give(?: it)?|set|write) (type|role) = "(\w+)"/gi,
      (_, verb, key, value) => `${verb[0] < "a" ? "Set" : "set"} its ${key} to ${value}`,
    )
    .replace(/\b(type|role) = "(\w+)"/g, "$1 $2")
    .replace(/ --sheet chooses another\./, " Choose another under Sheet.")
    .replace(/ To make it the champion all the same: toeboard .*/, " You can promote it all the same.");
