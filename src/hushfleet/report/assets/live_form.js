// The form that writes an order or an area. Its places are typed, or picked on the map.

const MODES = {
  order: { pick: "Add stop", send: "Send order", how: "Pick its stops on the map, in order, or type them." },
  area: { pick: "Add corner", send: "Close area", how: "Pick two opposite corners on the map, or type them." },
};

class WorkForm {
  /** `send` takes a path and a body, and gives the station's answer. */
  constructor(site, send, onChange) {
    Object.assign(this, { send, onChange, picks: [], isSending: false });
    element("places").append(...Object.keys(site.places).map((name) => new Option("", name)));
    element("robot").append(...site.robots.map((name) => new Option(name)));
    element("pick").addEventListener("click", () => this.pickTyped());
    element("place").addEventListener("keydown", (event) => {
      if (event.key !== "Enter" || !element("place").value.trim()) return;
      event.preventDefault();
      this.pickTyped();
    });
    element("work").addEventListener("change", ({ target }) => this.setPicks(target.name === "mode" ? [] : this.picks));
    element("work").addEventListener("submit", (event) => {
      event.preventDefault();
      if (!this.isSending) this.submit();
    });
  }

  get isArea() {
    return element("work").elements.mode.value === "area";
  }

  pick(place) {
    const most = Number(element("picks").dataset.most);
    const isFull = !this.isArea && this.picks.length === most;
    show("answer", isFull ? `An order has at most ${most} stops.` : "", true);
    if (!isFull) this.setPicks(this.isArea && this.picks.length === 2 ? [place] : [...this.picks, place]);
    return !isFull;
  }

  pickTyped() {
    const place = element("place").value.trim();
    if (place && !this.pick(place)) return false;
    element("place").value = "";
    return true;
  }

  setPicks(picks) {
    const mode = MODES[this.isArea ? "area" : "order"];
    for (const [id, text] of Object.entries(mode)) write(element(id), text);
    element("order-options").hidden = this.isArea;
    element("wait").disabled = element("confirm").checked;
    if (picks === this.picks) return;
    this.picks = picks;
    element("picks").replaceChildren(...picks.map((place, index) => {
      const [item, button] = ["li", "button"].map((tag) => document.createElement(tag));
      Object.assign(button, { type: "button", textContent: `${index + 1}. ${place} ✕`, ariaLabel: `Remove ${place}` });
      button.addEventListener("click", (event) => {
        this.setPicks(picks.toSpliced(index, 1));
        if (!event.pointerType) element("place").focus();
      });
      item.append(button);
      return item;
    }));
    this.onChange();
  }

  order() {
    const wait = element("wait").validity.badInput ? "not a number" : Number(element("wait").value);
    return {
      stops: this.picks,
      robot: element("robot").value || null,
      priority: Number(element("priority").value),
      wait: element("confirm").checked ? "confirm" : wait,
    };
  }

  async submit() {
    if (!this.pickTyped()) return;
    const { isArea, picks } = this;
    if (isArea ? picks.length !== 2 : !picks.length) return show("answer", element("how").textContent, true);
    this.isSending = true;
    show("answer", "Sending…");
    try {
      const { id } = await (isArea ? this.send("areas", { corners: picks }) : this.send("orders", this.order()));
      if (this.picks === picks) this.setPicks([]);
      show("answer", `${isArea ? "Area" : "Order"} ${id} is accepted.`);
    } catch (error) {
      show("answer", error.message, true);
    } finally {
      this.isSending = false;
    }
  }
}
