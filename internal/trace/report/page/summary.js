
/** The parts of the page that are text: heading, findings and tables. */
(() => {
  /** @param {number} part @param {number} whole @returns {HTMLElement} */
  function bar(part, whole) {
    const made = element("div", "bar");
    made.style.width = percent(part, whole);
    return made;
  }

  /** @param {string} id @param {string[]} headings @param {(string|Node)[][]} rows */
  function fillTable(id, headings, rows) {
    byId(id).replaceChildren(
      element("tr", "", ...headings.map((heading) => element("th", "", heading))),
      ...rows.map((row) => element("tr", "", ...row.map((cell) => element("td", "", cell)))),
    );
  }

  /** @param {Site} site @returns {HTMLElement} */
  function source(site) {
    return Object.assign(element("code", "", site.place), { title: `${site.file}\n${site.function}` });
  }

  function showHeading() {
    document.title = `${data.program || "Trace"}${data.modelled ? " (modelled)" : ""} · Navette`;
    byId("program").textContent = data.program || "Trace";
    byId("headline").textContent = data.headline;
    byId("modelled").hidden = !data.modelled;
    byId("notes").append(...data.notes.map((note) => element("li", "", note)));
    if (data.empty) return;
    const { traced_ns: all, in_calls_ns: inCalls, waiting_ns: waiting } = data.total;
    const shares = [["computing", "computing", all - inCalls], ["waiting", "waiting for another rank", waiting], ["point", "otherwise in MPI", inCalls - waiting]];
    for (const [name, , time] of shares) {
      const part = element("div", "");
      Object.assign(part.style, { width: percent(time, all), background: `var(--${name})` });
      byId("share-bar").append(part);
    }
    legend("share-legend", shares.map(([name, label, time]) => [name, `${percent(time, all)} ${label}`]));
  }

  /** Sets a source line apart in a sentence that ends with it. @param {string} text @param {Site} [site] @returns {HTMLElement} */
  function sentence(text, site) {
    return site?.place && text.endsWith(site.place) ? element("span", "", text.slice(0, -site.place.length), source(site)) : element("span", "", text);
  }

  /** @param {Loss} loss @param {(Site|undefined)[]} sites that its sentences may end with @param {string} footnote @returns {HTMLElement} */
  function card(loss, sites, footnote) {
    /** @type {(text: string) => HTMLElement} */
    const linked = (text) => sentence(text, sites.find((site) => site?.place && text.endsWith(site.place)));
    const button = element("button", "",
      element("span", "head", linked(loss.title), element("span", "", duration(loss.lost_ns))),
      bar(loss.lost_ns, Math.max(data.causes[0]?.lost_ns ?? 0, data.findings[0]?.lost_ns ?? 0)),
      ...loss.summary.map(linked),
      element("span", "muted small", `${percent(loss.lost_ns, data.total.traced_ns)} of all time${footnote}`),
    );
    button.title = "Show the worst case in the timeline";
    button.ariaPressed = "false";
    button.onclick = () => {
      const chosen = button.ariaPressed !== "true";
      for (const other of byId("cards").querySelectorAll("button")) other.ariaPressed = String(chosen && other === button);
      if (chosen) timeline.mark(loss.worst);
      else timeline.unmark();
    };
    return element("li", "", button);
  }

  function showLosses() {
    const causes = data.causes.filter((cause) => cause.lost_ns >= data.causes[0].lost_ns / 10);
    byId("causes-title").hidden = causes.length === 0;
    byId("causes").append(...causes.map((cause) => card(cause, [cause, cause.after, cause.waiters], ".")));
    byId("findings").append(...data.findings.map((finding) =>
      card(finding, [finding.where, finding.cause, finding.origin], `, ${plural(finding.count, "time")}. ${finding.advice}`)));
    if (data.findings.length === 0) byId("findings").append(element("li", "muted", data.no_findings));
  }

  function showCriticalPath() {
    const steps = data.critical_path.filter((step) => step.on_path_ns >= data.duration / 1000);
    fillTable("critical-path", ["What", "Line", "On", "Time", "Share", "Mean of ranks", ""], steps.map((step) => [
      step.what, source(step), step.on, duration(step.on_path_ns),
      percent(step.on_path_ns, data.duration), duration(step.mean_ns), bar(step.on_path_ns, steps[0].on_path_ns),
    ]));
  }

  function showReplays() {
    byId("replay-panel").hidden = !data.efficiency && !data.what_if;
    if (data.efficiency) {
      fillTable("efficiency", [], data.efficiency.map(({ name, value, meaning }) =>
        [name, element("span", "muted", meaning), percent(value, 1), bar(value, 1)]));
    }
    if (!data.what_if) return;
    const { measured, scenarios, notes } = data.what_if;
    const longest = Math.max(...scenarios.map(({ predicted }) => predicted));
    fillTable("what-if", [`The run took ${duration(measured)}. With`, "Modelled", "Change", ""], scenarios.map(({ name, predicted, change }) =>
      [name, duration(predicted), change, bar(predicted, longest)]));
    byId("what-if-notes").append(...notes.map((note) => element("p", "", note)));
  }

  /** @param {Comparison} comparison */
  function showComparison({ baseline, summary, changes }) {
    /** @type {(times: Pairing) => number} */
    const change = (times) => times.after_ns - times.before_ns;
    const most = Math.max(...changes.map(({ on_path }) => Math.abs(change(on_path))));
    byId("comparison-panel").hidden = false;
    byId("baseline").textContent = baseline;
    byId("comparison-summary").append(...summary.map((text) => element("p", "", text)));
    fillTable("changes", ["What", "Line", "Mean of ranks before", "after", "Critical path before", "after", ""], changes.map((line) => {
      const mark = bar(Math.abs(change(line.on_path)), most);
      mark.classList.add(change(line.on_path) > 0 ? "worse" : "better");
      return [line.what, source(line), ...[line.mean, line.on_path].flatMap((times) => [duration(times.before_ns), duration(times.after_ns)]), mark];
    }));
  }

  function showSizes() {
    const internal = byId("with-internal").checked;
    /** @type {(traffic: Traffic) => number[]} */
    const chosen = (traffic) => (internal ? [traffic.internal_count, traffic.internal_bytes] : [traffic.count, traffic.bytes]);
    const sizes = data.sizes.map((traffic) => [traffic.up_to, ...chosen(traffic)]).filter(([, messages]) => messages > 0);
    const most = Math.max(...sizes.map(([, messages]) => messages)), [messages, bytes] = chosen(data.messages);
    byId("traffic").textContent = `${plural(messages, "message")}, ${size(bytes)}`;
    fillTable("sizes", ["Up to", "Messages", "Volume", ""], sizes.map(([upTo, n, volume]) => [size(upTo), count(n), size(volume), bar(n, most)]));
  }

  /** @param {string} id @param {string} heading @param {Line[]} lines @param {boolean} waits */
  function showLines(id, heading, lines, waits) {
    fillTable(id, [heading, "Line", "Count", "Total", "Longest", ...(waits ? ["Waiting"] : []), ""], lines.map((line) => [
      line.name, source(line), count(line.count), duration(line.total_ns), duration(line.longest_ns),
      ...(waits ? [duration(line.waiting_ns)] : []), bar(line.total_ns, lines[0].total_ns),
    ]));
  }

  function showRanks() {
    /** @type {(rank: Rank) => number} */
    const computing = (rank) => rank.traced_ns - rank.in_calls_ns;
    fillTable("ranks", ["Rank", "Computing", "Waiting", "Otherwise in MPI", "Most unexpected", ""], data.busiest.map((rank) => [
      String(rank.rank), duration(computing(rank)), duration(rank.waiting_ns), duration(rank.in_calls_ns - rank.waiting_ns),
      count(rank.most_unexpected), bar(computing(rank), computing(data.busiest[0])),
    ]));
  }

  showHeading();
  showRanks();
  showLosses();
  showCriticalPath();
  showReplays();
  if (data.comparison) showComparison(data.comparison);
  showSizes();
  byId("with-internal").addEventListener("change", showSizes);
  showLines("calls", "Call", data.calls, true);
  showLines("regions", "Region", data.regions, false);
  byId("regions-panel").hidden = data.regions.length === 0;
})();
