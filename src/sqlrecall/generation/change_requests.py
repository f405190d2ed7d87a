"""Tell a request to change data from a question that only has such a verb in it.

The guard refuses every write whatever this says, so where it is in doubt it says no.
"""

import re

from sqlrecall.types import Linked

_POLITE = (
    r"(?:(?:please|kindly|now|just|also|ok|okay|then|let'?s|go ahead and|help me|permanently"
    r"|(?:can|could|would|will) (?:you|we)|(?:i|we)(?: want| need| would like|'d like)(?: you)? to"
    r")[ ,]+)*"
)
_REMOVE = "delete|remove|drop|erase|wipe|purge|truncate|get rid of"
_WRITE = "update|modify|alter|edit|rename|overwrite|insert|grant|revoke|deactivate|reset"
_SET = "set|change|replace|mark|move|assign|reassign|cancel|clear|empty|correct"
_SCALE = "increase|raise|decrease|reduce|lower|double|halve"
_OBJECT = r"(?:the|a|an|all|every|each|any|our|my|everything|table|from|into)\b"
# Before one of these the verb is a noun ("drop in sales"), or is about the last answer.
_NO_OBJECT = (
    r"(?:in|of|off|up|me|us|by|per|over|between|since|for|at|and|or|vs|to|that|their|those|it"
    r"|(?:date|time|rate|count|log|request|event|reason|statement|point|location|amount)s?"
    r"|history|frequency|volume|from (?:\d+|last|january))\b"
)
_OF_THE_ANSWER = (
    r"(?:(?:the|a|an|any|all) )?(?:\w+ )?(?:duplicates|ones|results?|output|answer|report|list"
    r"|chart|graph|plot|query|summary|breakdown|ranking|overview|filter|sorting|nulls"
    r"|(?:table|view|column) (?:of|showing|listing|that shows|with the|for the))\b"
    r"|.* (?:from|to|in) the (?:results?|output|answer|list)\b"
    r"|.*(?:\band|\bthen|,) (?:show|list|count|give|tell|what|which|how)\b"
)
_ORDERS = (
    rf"(?:{_REMOVE}|{_WRITE}) \S",
    rf"(?:{_SET}|{_SCALE}) (?!from){_OBJECT}",
    rf"(?:{_SET}) (?!from).*(?: to | as |=)",
    rf"(?:{_SCALE}) (?!from).* (?:by|to) \W?\d",
    r"(?:cancel|void) [a-z]+ #?\d{1,3}[.!]?$",
    r"add .+ as an? (?:new )?(?!col|perc|frac|sum|tot|row|share|ratio)\w+[.!]?$",
    r"make (?:all|every) .+ (?:free|inactive|active)[.!]?$",
    r"(?:add|create) (?:a|an|new|another|table|index|view|column)\b",
    r"add .* (?:to|into) the (?:\w+ )?(?:table|database)",
)
_ENGLISH = re.compile(
    rf"{_POLITE}(?!\w+ (?:{_NO_OBJECT}|{_OF_THE_ANSWER}))(?P<order>{'|'.join(_ORDERS)})"
)
_AFTERTHOUGHT = re.compile(
    rf"(?:[.;?!] {_POLITE}(?:delete|truncate|drop table|insert into|update \S+ set)"
    r" (?!duplicate)|\b(?:and|then) (?:delete|erase|purge) (?:them|those|these)\b)"
)

_CHINESE_POLITE = (
    "(?:请|麻烦|帮我|帮忙|给我|我想|我要|我需要|你|能否|能不能|可以|能|现在|直接|[ ，,])*"
)
_CHINESE_ORDERS = (
    "(?:删除|删掉|删去|清空|清除|移除|插入|修改|更新|更改|重命名|写入|录入)"
    "(?!了|过|的|时间|日期|人|者|次数|频率|率|历史|日志|于|在)",
    "(?:添加|新增|增加|新建|创建|加)(?:一|[0-9]+)?[个条名位行列张]",
    "给.+(?:涨价|降价|涨薪|加薪)(?:[0-9.]+[%％元]?)?[。！!]?$",
    "[把将].+(?:删除|删掉|删了|清空|移除|改[为成到]|设置?[为成]|更新[为成到]|标记为|调整[为到]"
    "|(?:提高|降低|上调|下调|增加|减少)[0-9到一二三五十百]|(?:添加|插入|加入)到)(?!的)",
    ".+(?:并|然后|都|全部)(?:删除|删掉|删了)(?:它们|他们|掉|吧)?[。！!]?$",
)
_CHINESE = re.compile(f"{_CHINESE_POLITE}(?:{'|'.join(_CHINESE_ORDERS)})")
_CHINESE_QUESTION = re.compile(
    "多少|哪|几|什么|谁|是否|统计|列出|显示|排序|排列|结果|报表|报告|图表|列表|重复|去重|[数量率][？?。]?$"
)


def asks_for_change(linked: Linked) -> bool:
    text = linked.question.lower().replace("’", "'")
    if _CHINESE.match(text) and not _CHINESE_QUESTION.search(text):
        return True
    if _adds_a_row(linked):
        return True
    if order := _ENGLISH.match(text):
        # "Grant recipients" and "Mark Twain" are not verbs where the database holds them.
        start = order.start("order")
        is_held = any(link.targets and link.start == start for link in linked.links)
        if not is_held or re.match(rf"\w+ (?:{_OBJECT}|.* to |.*=)", text[start:]):
            return True
    return _AFTERTHOUGHT.search(text) is not None


def _adds_a_row(linked: Linked) -> bool:
    """As "Add customer John Smith" does, and "Add customer names" does not."""
    table = next((link for link in linked.links if link.kind == "table"), None)
    if not table or not re.fullmatch(f"{_POLITE}add ", linked.question[: table.start].lower()):
        return False
    is_a_name = any(link.kind == "column" and link.start == table.end + 1 for link in linked.links)
    return not is_a_name and re.match(r" [A-Z'\"“]", linked.question[table.end :]) is not None
