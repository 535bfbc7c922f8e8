"""The queries that every benchmark uses. They suit a tree of C, and mean the same in each dialect."""

from typing import NamedTuple


class Query(NamedTuple):
    pattern: str
    ignore_case: bool = False


QUERIES = [
    # Rare literals
    Query("PM_RESUME"),
    Query("tcp_v4_connect"),
    Query("sched_clock_stable"),
    Query("Linus Torvalds"),
    Query("内核"),
    # Common literals
    Query("spin_lock_irqsave"),
    Query("EXPORT_SYMBOL_GPL"),
    Query("kfree"),
    Query("TODO"),
    # Ignoring case
    Query("pm_resume", ignore_case=True),
    Query("out of memory", ignore_case=True),
    Query("deadlock", ignore_case=True),
    # Alternations
    Query("ERR_SYS|PME_TURN_OFF|LINK_REQ_RST|CFG_BME_EVT"),
    Query("(get|put)_user_pages", ignore_case=True),
    # Regular expressions with a literal
    Query(r"\w+_RESUME\b"),
    Query(r"^static int \w+_remove_one\("),
    Query(r"kmalloc\(.*GFP_ATOMIC"),
    Query(r"#include <linux/(fs|mm)\.h>$"),
    # Regular expressions with none
    Query(r"\p{Greek}"),
    Query(r"[A-Z]{6}[0-9]{5}"),
    # No hit
    Query("zqxjkv_no_such_name"),
    Query(r"frobnicate_\w+_twice"),
]
