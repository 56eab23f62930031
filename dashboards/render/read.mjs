// readPanels runs in the page, and gives what each panel says, by its title.
export function readPanels() {
  const all = (parent, selector) => [...parent.querySelectorAll(selector)];
  const words = (element) => element.innerText.replace(/\s+/g, ' ').trim();

  // cutOff gives the texts in a box that reach past its sides, or past those of anything in it that hides them.
  function cutOff(box) {
    const texts = document.createTreeWalker(box, NodeFilter.SHOW_TEXT);
    const cut = [];
    while (texts.nextNode()) {
      const range = document.createRange();
      range.selectNode(texts.currentNode);
      const text = range.getBoundingClientRect();
      for (let parent = texts.currentNode.parentElement; text.width && box.contains(parent); parent = parent.parentElement) {
        const room = parent.getBoundingClientRect();
        const hides = parent === box || getComputedStyle(parent).overflowX !== 'visible';
        if (hides && (text.left < room.left - 1 || text.right > room.right + 1 || text.bottom > room.bottom + 4)) {
          cut.push(texts.currentNode.data);
          break;
        }
      }
    }
    return cut;
  }

  function read(panel) {
    const frame = panel.closest('section');
    const { bottom, right } = panel.getBoundingClientRect();
    const headers = all(panel, '[role=columnheader]');
    const rows = all(panel, '[role=row]:has([role=gridcell])');
    return {
      error: panel.dataset.error,
      empty: panel.querySelector('[data-empty]')?.innerText,
      bottom,
      clipped: [frame.querySelector('h2'), ...all(panel, '[data-value], [role=columnheader], [role=gridcell]')].flatMap(cutOff),
      text: all(panel, '[data-value]').map(words).join(' '),
      color: panel.querySelector('[data-value]')?.dataset.color,
      columns: headers.map(words),
      columnsInSight: headers.filter((h) => h.getBoundingClientRect().right <= right + 1).map(words),
      rows: rows.map((row) => Object.fromEntries(all(row, '[role=gridcell]').map((cell, i) => [words(headers[i]), words(cell)]))),
      rowsInSight: rows.filter((row) => row.firstChild.getBoundingClientRect().bottom <= bottom + 1).length,
      series: JSON.parse(panel.querySelector('[data-series]')?.dataset.series ?? '[]'),
      bands: all(panel, '[data-band]').map((band) => ({ name: band.dataset.band.trim(), states: all(band, '[title]').map((span) => span.title) })),
      lines: all(panel, '[data-line]').map((line) => line.textContent),
    };
  }

  return Object.fromEntries(all(document, '[data-panel]').map((panel) => [panel.dataset.panel, read(panel)]));
}
