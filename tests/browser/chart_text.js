// The texts of the page's charts that run over their chart's edge, or into each other.
() => {
  // A text's box has some empty space above and below its letters.
  const SLACK = 2;

  // The four corners on the screen, as a label may be tilted.
  const cornersOf = (text) => {
    const { x, y, width, height } = text.getBBox();
    const [left, right, top, bottom] = [x, x + width, y + SLACK, y + height - SLACK];
    return [[left, top], [right, top], [right, bottom], [left, bottom]].map((corner) =>
      new DOMPoint(...corner).matrixTransform(text.getScreenCTM())
    );
  };

  // Two rectangles are apart if, along some side of one, the other lies wholly beyond it.
  const liesBeyond = (own, other) =>
    [1, 3].some((side) => {
      const along = (point) => point.x * (own[side].x - own[0].x) + point.y * (own[side].y - own[0].y);
      const [ownSpan, otherSpan] = [own.map(along), other.map(along)];
      return Math.max(...ownSpan) <= Math.min(...otherSpan) || Math.max(...otherSpan) <= Math.min(...ownSpan);
    });

  const clipped = [];
  const overlapping = [];
  for (const chart of document.querySelectorAll(".js-plotly-plot")) {
    const edge = chart.querySelector(".main-svg").getBoundingClientRect();
    const isOutside = ({ x, y }) => x < edge.left || x > edge.right || y < edge.top || y > edge.bottom;
    const texts = [...chart.querySelectorAll(".main-svg text")]
      .filter((text) => text.getBoundingClientRect().width && !text.closest(".hoverlayer"))
      .map((text) => ({ words: text.textContent, corners: cornersOf(text) }));
    texts.forEach((text, position) => {
      if (text.corners.some(isOutside)) clipped.push(text.words);
      for (const other of texts.slice(position + 1)) {
        if (!liesBeyond(text.corners, other.corners) && !liesBeyond(other.corners, text.corners)) {
          overlapping.push(`${text.words} | ${other.words}`);
        }
      }
    });
  }
  return [...clipped, ...overlapping];
}
