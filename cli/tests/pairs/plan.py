"""A right handler for the machine Plan, written without fromset. An argument names a mistake for it to make."""

import json
import sys

mistake = sys.argv[1] if sys.argv[1:] else None
rows, seen = {}, set()


def handle(row, event, at):
    state = row["state"]
    if event == "Created":
        return move(row, "active", event, at) if state == "Absent" else 200
    if state == "Absent":
        return 503
    if state == "Ended":
        return 200
    if event == "Ended":
        return move(row, "Ended", event, at)
    source, target = ("active", "past_due") if event == "FellDue" else ("past_due", "active")
    if at < row["at"] and mistake != "no-stamps":
        return 200
    if at == row["at"] and (row["by"] != "Created" or mistake == "drops-ties"):
        return 200 if state == target or mistake == "drops-ties" else 503
    return move(row, target, event, at) if state == source else 503


def move(row, state, event, at):
    row.update(state=state, by=event, at=max(at, row["at"]))
    return 200


for line in sys.stdin:
    request, status = json.loads(line), 200
    if request["op"] == "reset":
        rows[request["key"]] = {"state": request["state"], "at": 0, "by": None}
    elif request["id"] not in seen:
        assert request["event"] != "Created" or type(request["data"]["seats"]) is int
        status = handle(rows[request["key"]], request["event"], request["at"])
        if status == 503 and "sender_state" in request:
            row, record = rows[request["key"]], request["sender_state"]
            status = int(sys.argv[2]) if mistake == "never-settles" else move(row, record, None, request["at"])
        if mistake == "claims-early" or status == 200 and mistake != "keeps-no-ids":
            seen.add(request["id"])
    print(json.dumps({"state": rows[request["key"]]["state"], "status": status}), flush=True)
