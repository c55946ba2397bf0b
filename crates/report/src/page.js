// The list of figures stands open beside a wide page, and folds into a bar on a narrow one.
const contents = document.querySelector("nav details");
const wide = matchMedia("(min-width: 1200px)");
wide.onchange = contents.querySelector("div").onclick = () => {
  contents.open = wide.matches;
};
wide.onchange();

// A table that is a little too wide for a wide page is set tighter, rather than scrolled.
for (const table of document.querySelectorAll("section:not(#all-searches) .scroll")) {
  table.classList.toggle("tight", wide.matches && table.scrollWidth > table.clientWidth);
}

// What must still scroll is marked: a figure says so, and a table's first column names its rows in full.
onresize = () => {
  for (const part of document.querySelectorAll(".scroll, figure > a")) {
    part.classList.toggle("cut", part.scrollWidth > part.clientWidth);
  }
};
onresize();
onload = onresize;

// A tap opens a figure at no less than its designed size, to be panned.
const viewer = document.querySelector("dialog");
for (const link of document.querySelectorAll("figure > a")) {
  link.onclick = (event) => {
    event.preventDefault();
    const image = link.querySelector("img").cloneNode();
    const designed = Number(image.getAttribute("width"));
    image.width = Math.max(designed, Math.min(1.6 * designed, innerWidth - 40));
    viewer.querySelector("div").replaceChildren(image);
    viewer.showModal();
    viewer.scrollTo(0, 0);
  };
}
viewer.onclick = () => viewer.close();
