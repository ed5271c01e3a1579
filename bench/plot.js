// Latency against recall, as an SVG with a panel for each mask.
const [WIDTH, HEIGHT, LEFT, TOP] = [300, 200, 50, 50];
const COLOURS = { rowless: "#1f6feb", faiss: "#bf8700", LanceDB: "#cf222e" };
const [LOW, HIGH] = [-1, 2];

const text = (x, y, words, more = "") => `<text x="${x}" y="${y}" ${more}>${words}</text>`;

function panel({ title, curves }, i) {
  const left = LEFT + i * (WIDTH + LEFT);
  const x = (recall) => (left + WIDTH * Math.max(0, 2 * recall - 1)).toFixed(1);
  const y = (time) =>
    (TOP + (HEIGHT * (HIGH - Math.max(LOW, Math.min(HIGH, Math.log10(time))))) / (HIGH - LOW)).toFixed(1);
  const grid = [0.1, 1, 10, 100].map(
    (time) =>
      `<path d="M${left} ${y(time)}h${WIDTH}" stroke="#d0d7de"/>${text(left - 4, y(time), `${time} ms`, 'text-anchor="end"')}`,
  );
  const ticks = [0.5, 0.75, 1].map((recall) => text(x(recall), TOP + HEIGHT + 16, recall, 'text-anchor="middle"'));
  const lines = Object.entries(curves).map(([name, all]) => {
    const points = all.filter(({ recall }) => recall >= 0.5);
    const dots = points.map(
      ({ recall, time }) => `<circle cx="${x(recall)}" cy="${y(time)}" r="3" fill="${COLOURS[name]}"/>`,
    );
    const path = points.map(({ recall, time }) => `${x(recall)},${y(time)}`).join(" ");
    return `<polyline points="${path}" fill="none" stroke="${COLOURS[name]}"/>${dots.join("")}`;
  });
  const axis = text(left + WIDTH / 2, TOP + HEIGHT + 32, "recall@10", 'text-anchor="middle"');
  return [text(left, TOP - 10, title, 'font-weight="bold"'), ...grid, ...ticks, axis, ...lines].join("\n");
}

export function plot(panels) {
  const [width, height] = [panels.length * (WIDTH + LEFT) + 20, TOP + HEIGHT + 42];
  const legend = Object.entries(COLOURS).map(([name, colour], i) =>
    text(LEFT + 90 * i, 18, `● ${name}`, `fill="${colour}"`),
  );
  return `<svg xmlns="http://www.w3.org/2000/svg" width="${width}" height="${height}" font-family="sans-serif" font-size="11">
<rect width="100%" height="100%" fill="white"/>
${[...legend, ...panels.map(panel)].join("\n")}
</svg>
`;
}
