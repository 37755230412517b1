// The text that a reader can see on this page, by the browser's computed styles and its layout.
([smallestPixels, leastOpacity, leastContrast]) => {
  const lineage = (element) => (element ? [element, ...lineage(element.parentElement)] : []);
  const channels = (colour) => [...colour.match(/[\d.]+/g).map(Number), 1].slice(0, 4);
  const overlap = (from, to, start, end) => Math.min(to, end) - Math.max(from, start);

  function isFaint(styles) {
    const ink = channels(styles[0].color);
    if (styles.reduce((opacity, style) => opacity * style.opacity, ink[3]) <= leastOpacity) return true;
    const backing = styles.find((style) => style.backgroundImage !== "none" || channels(style.backgroundColor)[3]);
    if (backing && backing.backgroundImage !== "none") return false;
    const paper = backing ? channels(backing.backgroundColor) : [255, 255, 255, 1];
    const contrast = [0, 1, 2].reduce((sum, at) => sum + Math.abs(ink[at] - paper[at]), 0);
    return paper[3] === 1 && contrast < leastContrast;
  }

  function isInView(line, elements) {
    return line.height > 0 && line.right > 0 && line.bottom > 0 && elements.every((element) => {
      const style = getComputedStyle(element), box = element.getBoundingClientRect();
      if (style.clipPath.match(/^inset\(([\d.]+)%\)$/)?.[1] >= 50) return false;
      if (["inline", "contents"].includes(style.display) || element.matches("html, body")) return true;
      const clips = (overflow) => ["hidden", "clip"].includes(overflow);
      return (!clips(style.overflowX) || overlap(line.left, line.right, box.left, box.right) > 1)
        && (!clips(style.overflowY) || overlap(line.top, line.bottom, box.top, box.bottom) > 1);
    });
  }

  function isSeen(text) {
    const elements = lineage(text.parentElement), styles = elements.map((element) => getComputedStyle(element));
    const range = document.createRange();
    range.selectNodeContents(text);
    return [...range.getClientRects()].some((line) => isInView(line, elements))
      && parseFloat(styles[0].fontSize) >= smallestPixels
      && !isFaint(styles);
  }

  const unseen = [], texts = document.createTreeWalker(document.documentElement, NodeFilter.SHOW_TEXT);
  while (texts.nextNode()) {
    const text = texts.currentNode;
    if (text.data.trim() && !text.parentElement.matches("style") && !isSeen(text)) unseen.push(text);
  }
  unseen.forEach((text) => text.remove());
  return document.documentElement.innerText;  // which leaves out what is invisible, and knows where words end
}
