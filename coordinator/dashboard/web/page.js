const refreshMilliseconds = 1000;
const patienceMilliseconds = 15000;
const main = document.querySelector("main");
const [connection, locked, download] = ["connection", "locked", "download"].map((id) => document.getElementById(id));

// The token leaves the address bar, where screenshots and bookmarks would catch it, and stays with this tab.
function takeToken() {
  if (location.hash) {
    sessionStorage.setItem("token", location.hash.slice(1));
    history.replaceState(null, "", location.pathname);
  }
}

function ask(path, signal) {
  return fetch(path, { headers: { Authorization: `Bearer ${sessionStorage.getItem("token")}` }, signal });
}

// update changes only what differs, so that selections, scrolling and clicks survive a refresh.
function update(shown, fresh) {
  [...fresh.childNodes].forEach((next, i) => {
    const node = shown.childNodes[i];
    if (!node) {
      shown.append(next.cloneNode(true));
    } else if (node.cloneNode().isEqualNode(next.cloneNode())) {
      update(node, next);
    } else {
      node.replaceWith(next.cloneNode(true));
    }
  });
  while (shown.childNodes.length > fresh.childNodes.length) {
    shown.lastChild.remove();
  }
}

let lastAnswer;

async function refresh() {
  const response = await ask("status", AbortSignal.timeout(patienceMilliseconds));
  locked.hidden = response.status !== 401;
  if (!locked.hidden) {
    main.replaceChildren();
    connection.textContent = "Locked";
  } else if (response.ok) {
    update(main, new DOMParser().parseFromString(await response.text(), "text/html").body);
    lastAnswer = new Date();
    connection.textContent = "Live";
  } else {
    throw new Error(await response.text());
  }
  document.body.className = response.ok ? "live" : "";
}

function showOutage() {
  document.body.className = "stale";
  connection.textContent = "The coordinator does not answer." + (lastAnswer ? ` This is the farm at ${lastAnswer.toLocaleString()}.` : "");
}

async function saveBundle(sweep) {
  download.hidden = false;
  download.textContent = `Preparing the bundle of ${sweep}…`;
  try {
    const response = await ask(`bundles/${encodeURIComponent(sweep)}`);
    if (!response.ok) {
      throw new Error(await response.text());
    }
    const link = Object.assign(document.createElement("a"), { href: URL.createObjectURL(await response.blob()), download: `${sweep}.zip` });
    link.click();
    setTimeout(() => URL.revokeObjectURL(link.href), 60000);
    download.hidden = true;
  } catch (error) {
    download.textContent = `The bundle of ${sweep} could not be downloaded: ${error.message}`;
  }
}

const logs = document.getElementById("logs");
const [logForm, logText] = ["form", "pre"].map((tag) => logs.querySelector(tag));
let logRequest = new AbortController();

// A log is whatever a solver printed, so it only ever becomes textContent.
async function showLog() {
  logRequest.abort();
  logRequest = new AbortController();
  const { signal } = logRequest;
  logText.textContent = "Looking for the log…";
  try {
    const response = await ask(`logs/${encodeURIComponent(logs.dataset.sweep)}?${new URLSearchParams(new FormData(logForm))}`, signal);
    logText.textContent = await response.text();
  } catch (error) {
    if (!signal.aborted) {
      logText.textContent = `The log could not be fetched: ${error.message}`;
    }
  }
}

function openLogs({ logs: sweep, instance = "", solver = "" }) {
  logRequest.abort();
  logs.dataset.sweep = sweep;
  logs.querySelector("h2").textContent = `Logs of ${sweep}`;
  for (const [name, value] of Object.entries({ instance, solver, run: "" })) {
    logForm.elements[name].value = value;
  }
  logText.textContent = "";
  logs.showModal();
  if (instance) {
    showLog();
  }
}

main.addEventListener("click", ({ target: { dataset } }) => {
  if (dataset.bundle) {
    saveBundle(dataset.bundle);
  } else if (dataset.logs) {
    openLogs(dataset);
  }
});
logForm.addEventListener("submit", (event) => {
  event.preventDefault();
  showLog();
});
document.getElementById("close-logs").addEventListener("click", () => logs.close());
addEventListener("hashchange", takeToken);
takeToken();
for (;;) {
  if (!document.hidden) {
    await refresh().catch(showOutage);
  }
  await new Promise((resolve) => setTimeout(resolve, refreshMilliseconds));
}
