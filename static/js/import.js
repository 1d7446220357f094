// Keeps the bulk of an OpenClaw home, such as its sessions, out of an upload.

document.addEventListener("change", ({ target }) => {
  if (!(target instanceof HTMLInputElement) || !target.dataset.bulky || !target.files) return;
  const bulky = new RegExp(target.dataset.bulky);
  const kept = new DataTransfer();
  const passedOver = new Set();
  for (const file of target.files) {
    const directory = bulky.exec(file.webkitRelativePath)?.[0];
    if (directory === undefined) {
      kept.items.add(new File([file], file.webkitRelativePath || file.name));
    } else if (!passedOver.has(directory)) {
      // An empty file stands for each, so that the report still lists it.
      passedOver.add(directory);
      kept.items.add(new File([], directory + "left-out"));
    }
  }
  target.files = kept.files;
});
