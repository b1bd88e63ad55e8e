from .blocklists import write_blocklist as write_blocklist
from .comparison import Difference as Difference
from .comparison import compare as compare
from .page import write_report as write_report
from .results import Audit as Audit
from .results import PolicyAudit as PolicyAudit
from .runner import audit as audit
