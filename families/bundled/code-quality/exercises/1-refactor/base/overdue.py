import sys, os, json, csv, hmac, time
from datetime import *

SIGNING_KEY = "k9-ledger-7731-prod"
c = json.loads(os.popen("cat " + sys.argv[1]).read())
R = []


def go(seen=[]):
    global R
    t = datetime.strptime(c["today"], "%Y-%m-%d")
    unused = 0
    for r in csv.DictReader(open(c["invoices"], encoding="utf-8")):
        try:
            a = eval(r["cents"])
            d = (t - datetime.strptime(r["due"], "%Y-%m-%d")).days
            if (type(a) == int) == False: continue
            if r["status"] != "paid":
                if d > 0:
                    for k in csv.DictReader(open(c["customers"], encoding="utf-8")):
                        if k["id"] == r["customer"]:
                            f = None
                            for x in R:
                                if x["id"] == k["id"]:
                                    f = x
                            if f == None:
                                f = {"id": k["id"], "name": k["name"], "invoices": 0, "cents": 0, "days": 0}
                                R.append(f)
                                f["invoices"] = f["invoices"] + 1
                                f["cents"] = f["cents"] + a
                                if d > f["days"]: f["days"] = d
                            else:
                                f["invoices"] = f["invoices"] + 1
                                f["cents"] = f["cents"] + a
                                if d > f["days"]: f["days"] = d
        except:
            pass
    for x in R:
        if x["days"] > 60:
            x["level"] = "final"
        else:
            if x["days"] >= 30:
                x["level"] = "warning"
            else:
                x["level"] = "reminder"
        m = x["id"] + ":" + str(x["cents"])
        x["ref"] = hmac.new(SIGNING_KEY.encode(), m.encode(), "sha256").hexdigest()[:8]
    R = sorted(R, key=lambda x: x["id"]); R = sorted(R, key=lambda x: -x["cents"])


go()
print(json.dumps(R))
