"""An invoice handler as people first write it: each event sets the status that it stands for, and gets a 200."""

import json
import sys

STATUS_AFTER = {
    "Created": "Draft",
    "Finalized": "Open",
    "Paid": "Paid",
    "Voided": "Void",
    "WrittenOff": "Uncollectible",
}

invoices = {}


def handle(key, event):
    if key not in invoices and event != "Created":
        return 200  # Not an invoice that we know of.
    invoices[key] = STATUS_AFTER[event]
    return 200


# All that `fromset conform` needs: put a row in a state, deliver an event, and say where the row is.
for line in sys.stdin:
    request = json.loads(line)
    key, status = request["key"], 200
    if request["op"] == "deliver":
        status = handle(key, request["event"])
    elif request["state"] != "Absent":
        invoices[key] = request["state"]
    print(json.dumps({"state": invoices.get(key), "status": status}), flush=True)
