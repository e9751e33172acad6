"""EDINET on loopback, with its errors inside HTTP 200."""

from collections import defaultdict

from tests.support.filings import edinet_zip, list_entry
from tests.support.loopback import Answer, LoopbackService

KEY = "0123456789abcdef0123456789abcdef"
BAD_KEY = Answer(200, {"StatusCode": 401, "message": "Access denied due to invalid key."})
THROTTLED = Answer(200, {"statusCode": 429, "message": "Too Many Requests"})
MAINTENANCE = Answer(200, "<!DOCTYPE html><html>ただいまメンテナンス中です。</html>")


def error(status):
    return Answer(200, {"metadata": {"status": str(status), "message": "Error"}})


class EdinetServer(LoopbackService):
    def __init__(self):
        super().__init__()
        self.lists, self.documents = defaultdict(list), {}

    def file(self, code, filed, document_type="120", content=None, entry=(), **document):
        """List and serve a report, and return its id."""
        document_id = f"S1{len(self.documents):06}"
        self.documents[document_id] = content or edinet_zip(code, filed, **document)
        about = {"edinetCode": f"E{code}", "seqNumber": 1, "xbrlFlag": "1", **dict(entry)}
        self.lists[filed].append(list_entry(document_id, code, filed, document_type, **about))
        return document_id

    def withdraw(self, document_id, day):
        notice = {"docID": "S1999999", "withdrawalStatus": "1", "parentDocID": document_id}
        self.lists[day].append(notice | {"submitDateTime": f"{day} 10:00"})

    def answer(self, request):
        if request.query.get("Subscription-Key") != KEY:
            return BAD_KEY
        if request.path.endswith("/documents.json"):
            results = self.lists[request.query["date"]]
            return Answer(200, {"metadata": {"status": "200"}, "results": results})
        content = self.documents.get(request.path.rpartition("/")[2])
        is_found = content and request.query["type"] == "1"
        return Answer(200, content) if is_found else error(404)
