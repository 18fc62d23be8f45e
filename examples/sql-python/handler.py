"""A Stripe webhook handler that knows nothing of its machine. All of that comes from `fromset sql --format json`."""

import fnmatch
import hashlib
import hmac
import json
import operator
import os
import sys
import time
import urllib.parse
import urllib.request
from http.server import BaseHTTPRequestHandler, HTTPServer

import psycopg2

HTTP = {"apply": 200, "ignore": 200, "retry": 503, "lookup": 503, "reject": 409}
OPERATORS = {"==": operator.eq, "!=": operator.ne, "<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}

with open(sys.argv[1], encoding="utf-8") as file:
    machine = json.load(file)
statements = {it["event"]: it for it in machine["statements"]}
db = psycopg2.connect(os.environ["DATABASE_URL"])


def find(paths: list, body: dict):
    """The value at the first of these paths that has one."""
    for path in paths:
        value = body
        for step in path["steps"]:
            if isinstance(step, dict):
                if step["convert"] != "status":
                    raise NotImplementedError(f"the conversion in {path['text']}")
                value = step["names"].get(value, value)
                continue
            try:
                value = value[step]
            except (LookupError, TypeError):
                value = None
        if value is not None:
            return value
    return None


def holds(when: dict, body: dict) -> bool:
    if "not" in when:
        return not holds(when["not"], body)
    if "all" in when:
        return all(holds(part, body) for part in when["all"])
    if "any" in when:
        return any(holds(part, body) for part in when["any"])
    paths = when["path"] if isinstance(when["path"], list) else [when["path"]]
    try:
        return OPERATORS[when["op"]](find(paths, body), when["value"])
    except TypeError:
        return False


def route_of(hook: dict):
    for route in machine["routes"]:
        if fnmatch.fnmatchcase(find(route["name_paths"], hook) or "", route["name"]):
            if "when" not in route or holds(route["when"], hook):
                return route
    return None


def run(cursor, statement: dict, values: dict):
    """Runs a statement, and puts its effects in the outbox."""
    name = statement["name"]
    cursor.execute(f"EXECUTE {name} ({', '.join(['%s'] * len(statement['params']))})", [values.get(it) for it in statement["params"]])
    row = cursor.fetchone()
    row = row and dict(zip((column.name for column in cursor.description), row))
    if row:
        enqueue(cursor, values["key"], row.get("effects", "[]"))
    return row


def enqueue(cursor, key: str, effects: str) -> None:
    for it in json.loads(effects):
        cursor.execute("INSERT INTO outbox (key, effect, args) VALUES (%s, %s, %s)", [key, it["effect"], json.dumps(it["args"])])


def look_up(key: str, state_before: str) -> dict:
    """The state and the fields of the sender's own object."""
    url = os.environ["LOOKUP_URL"].replace("{key}", urllib.parse.quote(key, safe=""))
    request = urllib.request.Request(url, headers={"Authorization": f"Bearer {os.environ['STRIPE_API_KEY']}"})
    with urllib.request.urlopen(request, timeout=10) as answer:
        found = json.load(answer)
    mapping = machine["object"]
    status = find([mapping["status"]], found)
    cases = (it for it in mapping["cases"] if status in it["statuses"] and ("when" not in it or holds(it["when"], found)))
    states = next((it["states"] for it in cases), [status])
    fields = {it["name"]: find(it["paths"], found) for it in mapping.get("fields", [])}
    return {**fields, "state": state_before if state_before in states else states[0]}


def handle(hook: dict) -> int:
    route = route_of(hook)
    if route is None:
        return 200
    event = route.get("event") or route["events"].get(find(route["status_paths"], hook))
    if event is None:
        return HTTP["reject"]
    statement = statements[event]
    values = {name: find(paths, hook) for name, paths in statement["paths"].items()}
    with db, db.cursor() as cursor:
        row = run(cursor, statement, values)
        if row["verdict"] == "lookup":
            record = {**values, **look_up(values["key"], row["state_before"]), "state_before": row["state_before"]}
            if run(cursor, machine["settle"], record):
                enqueue(cursor, values["key"], row.get("owed", "[]"))
                return 200
        return HTTP[row["verdict"]]


def is_signed(header: str, body: bytes) -> bool:
    parts = [part.partition("=")[::2] for part in header.split(",")]
    sent_at = dict(parts).get("t", "")
    expected = hmac.new(os.environ["STRIPE_HOOK_SECRET"].encode(), sent_at.encode() + b"." + body, hashlib.sha256).hexdigest()
    is_recent = sent_at.isdecimal() and abs(time.time() - int(sent_at)) <= 300
    return is_recent and any(name == "v1" and hmac.compare_digest(value.encode(), expected.encode()) for name, value in parts)


class Hooks(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        body = self.rfile.read(int(self.headers["Content-Length"]))
        try:
            status = handle(json.loads(body)) if is_signed(self.headers.get("Stripe-Signature", ""), body) else 401
        except (OSError, ValueError, psycopg2.Error) as error:
            self.log_error("%r", error)
            status = 503
        self.send_response(status)
        self.end_headers()


with db, db.cursor() as setup:
    setup.execute(machine["schema"] + "CREATE TABLE IF NOT EXISTS outbox (n serial, key text, effect text, args jsonb)")
    for number, prepared in enumerate([*statements.values(), machine["settle"]]):
        prepared["name"] = f"step_{number}"
        setup.execute(f"PREPARE {prepared['name']} AS {prepared['sql']}")

server = HTTPServer(("127.0.0.1", int(os.environ.get("PORT", "8080"))), Hooks)
print(f"listening on http://127.0.0.1:{server.server_port}", flush=True)
server.serve_forever()
