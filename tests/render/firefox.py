"""The few calls of Playwright's page that the tests make in both browsers, for an installed Firefox.

Playwright drives only its own build of Firefox. Every Firefox speaks WebDriver BiDi, and needs no driver for it.
"""

import contextlib
import itertools
import json
import os
import subprocess
import time

from websockets.sync.client import connect

KEYS = dict(Tab="\ue004", Enter="\ue007", End="\ue010", ArrowRight="\ue014", ArrowDown="\ue015")
OFFLINE = {
    "network.dns.disabled": True,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "network.proxy.type": 1,
    "network.proxy.failover_direct": False,
    "network.proxy.allow_bypass": False,
    **{f"network.proxy.{scheme}": "127.0.0.1" for scheme in ("http", "ssl")},
    **{f"network.proxy.{scheme}_port": 9 for scheme in ("http", "ssl")},
}


@contextlib.contextmanager
def firefox_page(program, profile):
    (profile / "user.js").write_text("".join(f'user_pref("{k}", {json.dumps(v)});\n' for k, v in OFFLINE.items()))
    command = [program, "--headless", "--no-remote", "--profile", profile, "--remote-debugging-port", "0"]
    log, home = profile / "log", os.environ | {"HOME": str(profile)}
    with log.open("w") as output, subprocess.Popen(command, stdout=output, stderr=output, env=home) as process:
        try:
            deadline = time.monotonic() + 120
            while "BiDi listening on " not in (said := log.read_text()):
                assert process.poll() is None and time.monotonic() < deadline, said
                time.sleep(0.1)
            address = said.partition("BiDi listening on ")[2].split()[0]
            with connect(
                f"{address}/session", proxy=None, max_size=None, open_timeout=60, ping_interval=None
            ) as socket:
                yield Page(socket)
        finally:
            process.terminate()


class Page:
    def __init__(self, socket):
        self.socket, self.numbers, self.keyboard = socket, itertools.count(), self
        self._send("session.new", capabilities={})
        self.context = self._send("browsingContext.create", type="tab")["context"]

    def goto(self, url):
        self._send("browsingContext.navigate", context=self.context, url=url, wait="complete")

    def set_viewport_size(self, size):
        self._send("browsingContext.setViewport", context=self.context, viewport=size)

    def evaluate(self, script):
        expression = f"Promise.resolve((0, eval)({json.dumps(script)})).then(value => JSON.stringify(value ?? null))"
        done = self._send("script.evaluate", expression=expression, target={"context": self.context}, awaitPromise=True)
        assert done["type"] == "success", done
        return json.loads(done["result"].get("value", "null"))

    def click(self, selector):
        x, y = self.evaluate(f"""{{
            const element = document.querySelector({json.dumps(selector)});
            element.scrollIntoView({{block: "nearest", inline: "nearest"}});
            const box = element.getBoundingClientRect();
            [box.x + box.width / 2, box.y + box.height / 2].map(Math.round);
        }}""")
        presses = [dict(type=each, button=0) for each in ("pointerDown", "pointerUp")]
        self._perform("pointer", [dict(type="pointerMove", x=x, y=y), *presses])

    def press(self, key):
        self._perform("key", [dict(type=each, value=KEYS.get(key, key)) for each in ("keyDown", "keyUp")])

    def _perform(self, device, actions):
        self._send(
            "input.performActions", context=self.context, actions=[dict(type=device, id=device, actions=actions)]
        )

    def _send(self, method, **params):
        self.socket.send(json.dumps(dict(id=next(self.numbers), method=method, params=params)))
        answer = json.loads(self.socket.recv(timeout=120))
        assert answer["type"] == "success", answer
        return answer["result"]
