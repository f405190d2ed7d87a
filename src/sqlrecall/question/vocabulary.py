"""What the linker knows of English and Chinese before it sees any database."""


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


def _groups(text: str) -> tuple[tuple[str, ...], ...]:
    return tuple(tuple(w.strip() for w in group.split(",")) for group in text.split(";"))


# What stands in a question skeleton for the things that are linked.
PLACEHOLDERS = ("TABLE", "COLUMN", "VALUE", "NUMBER", "DATE")

# Grammar, which says nothing of a topic.
STOP_WORDS = _words("""
    a about above across after again against all along also am among an and another any are around
    as at be because been before being below between both but by can could d did didn do does doesn
    doing don done down during each either else ever every few for from had has hasn have haven
    having he her here hers him his how i if in into is isn it its just ll m many may me might much
    must my neither never no nor not of off on once only onto or other others our out over own per
    please re s same shall she should since so some such t than that the their them then there
    these they this those through to too under until up upon us ve very via was wasn we were what
    whatever when where whether which while who whom whose why will with within without would yet
    you your
    的 地 得 了 着 过 吗 呢 吧 啊 呀 是 有 在 和 与 及
    以及 或 或者 都 也 还 又 就 才 把 被 给 对 从 向 为 于 以
    之 其 中 里 上 下 个 这 那 这些 那些 这个 那个
    哪 哪个 哪些 哪里 哪儿 哪位 哪家 哪一 什么 谁 多少 几 几个 怎么
    怎样 如何 我 我们 你 您 你们 他 她 它 他们 她们 它们
    请 请问 一下 所有 全部 每 每个 各 各个 分别 不 没 没有
    并 并且 且 而 但 但是 所 能 可以 想 要 帮 叫
    一个 一些 是否 还是 其中 以及 还有 关于 到 由 比 多 少
""")

# Words that say what to do with the data. One of them alone is never part of a name or a value.
QUERY_WORDS = _words("""
    alphabetical alphabetically ascending average avg best biggest bottom calculate combined common
    compute corresponding count decreasing descending different display distinct earlier earliest
    equal exactly exceed exceeding exceeds except excluding fewer fewest find first frequent
    frequently get give greater greatest group grouped higher highest increasing know larger largest
    last later latest least less list listed longer longest lower lowest max maximum mean median min
    minimum more most need newest next number numbers often older oldest one order ordered overall
    provide recent recently respectively retrieve return see shorter shortest show smaller smallest
    sort sorted sum tell top total twice unique want worst younger youngest
    列出 显示 查找 查询 找出 找到 给出 返回 告诉 知道 统计
    计算 排序 排列 升序 降序 顺序 按 按照 平均 平均值 总 总数
    总共 一共 总和 数量 个数 数目 最 最多 最少 最大 最小
    最高 最低 最早 最晚 最近 最长 最短 超过 大于 小于 高于 低于
    等于 多于 少于 至少 以上 以下 不同 前 后 之间 之前 之后
""")

FUNCTION_WORDS = STOP_WORDS | QUERY_WORDS

# Everyday words, which can equal or resemble a stored value by chance. Inflections count too.
COMMON_WORDS = _words("""
    able accept account act active actual add address age ago ahead allow almost alone already
    always amount annual answer anybody anyone anything appear apply area arrive ask assign
    associate attend available away back bad base become begin behind believe belong better big
    bigger bill black blue body book border born bought break bring build built business buy call
    came cancel care carry case catch cause certain chance change charge cheap cheaper cheapest
    check child choose city class clear close cold collect come company compare complete consider
    contain continue copy cost country cover create cross current currently cut daily data date day
    dead deal decide deep describe detail die difference drive drop due early earn easy empty end
    enough enter entire entry even event everybody everyone everything example exist expect
    expensive explain face fact fail fall family far fast feature feel field figure fill final fine
    finish fit flow follow form found free friend front full future game gave general given go goes
    gone good got great green grow half hand happen hard head hear heavy held help high history hold
    home hot hour house human idea identify important include info information inside instead
    interest involve issue item job join keep kept key kind known land large late lead learn leave
    left length let level life light like limit line link little live local locate long look lose
    lost lot love low made main major make man manage mark market match matter meet member mention
    middle mind mine minute miss moment money month monthly morning move name near nearly new night
    nobody none normal note nothing now null occur offer old open outside paid part pass past pay
    percent percentage perform period person pick piece place plan play point popular position
    possible power present previous price prior problem process produce public pull push put quarter
    question quick quite range rank rate rather ratio reach read ready real really reason receive
    record red register relate release remain remove report request require rest result right rise
    role room round row rule run said sale save say score search second seem seen select sell send
    sent serve service set several share ship short side sign similar simple single size slow small
    sold someone something soon sound speak special spend spent split stand star start state status
    stay step still stop store story study support sure system table take taken talk tall taught
    teach team term test thank thing think third thought time title today together told tomorrow
    took track true try turn type unit unknown use used usual value various view visit wait walk
    watch water way week weekly well went white whole wide win woman won word work world worth write
    written wrong wrote year yearly yes yesterday young
    信息 情况 名字 名称 时间 时候 地方 东西 问题 现在 目前
    今天 昨天 今年 去年 其他 其它 记录 数据 内容 结果 包括
    包含 属于 来自 位于 使用 进行 需要 已经 相关 对应 具体 一起
    同时 一样 一般 主要 正常 未知 无 否 大 小 高 低
""")

IRREGULAR_PLURALS = {
    "people": "person",
    "children": "child",
    "men": "man",
    "women": "woman",
    "teeth": "tooth",
    "feet": "foot",
    "criteria": "criterion",
    "diagnoses": "diagnosis",
    "analyses": "analysis",
    "indices": "index",
    "buses": "bus",
    "movies": "movie",
}

# What a table's name may start with, to say what kind of table it is.
TABLE_PREFIXES = _words("t tb tbl ref dim fact fct stg v vw")

# Words that people use for one another, and the short forms that schemas use for them.
SYNONYMS = _groups("""
    customer, client, buyer, cust; employee, staff, worker, emp; country, nation, nationality;
    city, town; product, item, goods, prod; price, cost; salary, wage, pay; movie, film;
    song, track; teacher, instructor, professor, prof; student, pupil, stu; course, class;
    doctor, physician; car, vehicle, automobile; company, firm, enterprise; shop, store;
    supplier, vendor; gender, sex; category, type, kind; phone, telephone, tel; name, title;
    author, writer; singer, vocalist; drug, medication, medicine; department, dept;
    quantity, qty; amount, amt; description, desc, descr; address, addr; identifier, id;
    account, acct; organization, organisation, org; manager, mgr; transaction, txn;
    latitude, lat; longitude, lng, lon; percentage, percent, pct; revenue, income, earnings;
    apartment, apt; birthday, birthdate, dob; location, loc; year, yr; color, colour;
    artist, musician
""")

# Words of names, as stems, that stand for two.
CONTRACTIONS = {
    "fname": "first name",
    "firstnam": "first name",
    "forenam": "first name",
    "lname": "last name",
    "lastnam": "last name",
    "surnam": "last name",
    "dob": "birth date",
    "birthdat": "birth date",
    "birthday": "birth date",
    "num": "number",
}

# Words that schemas often have, so that a question in one language finds names in the other.
TRANSLATIONS = _groups("""
    name, title, 名字, 名称, 姓名; title, 标题; id, 编号; code, 代码, 编码; age, 年龄, 年纪;
    gender, sex, 性别; country, nationality, 国家, 国籍; city, 城市; state, province, 省份, 州;
    region, district, area, 地区, 区域; address, 地址; location, 位置, 地点; phone, 电话;
    email, 邮箱, 电子邮件; date, 日期; time, 时间; year, 年份; month, 月份; birth, 出生, 生日;
    type, category, kind, 类型, 类别, 种类, 分类, 品类; status, 状态; description, 描述, 说明;
    customer, client, 客户, 顾客; user, 用户; member, 会员, 成员; employee, staff, 员工, 雇员;
    manager, 经理; department, 部门; company, 公司, 企业; supplier, vendor, 供应商;
    product, item, 产品, 商品; brand, 品牌; order, purchase, 订单; invoice, 发票;
    payment, 付款, 支付; transaction, 交易; account, 账户; balance, 余额; contract, 合同;
    price, 价格, 单价; cost, 成本, 费用; amount, 金额; quantity, 件数; discount, 折扣;
    sale, 销售, 销售额, 销量; revenue, income, 收入; profit, 利润; budget, 预算; tax, 税;
    salary, wage, 工资, 薪水; stock, inventory, 库存; warehouse, 仓库; shop, store, 商店, 门店;
    project, 项目; task, 任务; event, 活动, 事件; document, 文档, 文件; review, comment, 评论;
    rating, score, 评分; score, grade, 分数, 成绩; rank, 排名; level, 级别, 等级; role, 角色;
    student, 学生; teacher, instructor, 老师, 教师; course, 课程; class, 班级; school, 学校;
    university, college, 大学; book, 图书, 书籍; author, 作者; paper, article, 论文, 文章;
    movie, film, 电影; actor, 演员; director, 导演; song, track, 歌曲, 曲目; album, 专辑;
    artist, singer, 艺术家, 歌手; genre, 流派; player, 球员, 选手; team, 球队, 团队;
    match, game, 比赛; doctor, 医生; patient, 病人, 患者; hospital, 医院; drug, 药品;
    car, vehicle, 汽车, 车辆; model, 型号; flight, 航班; airport, 机场; station, 车站;
    room, 房间; hotel, 酒店; population, 人口; area, 面积; language, 语言; color, 颜色;
    weight, 重量, 体重; height, 高度, 身高; length, 长度; size, 大小, 尺寸; capacity, 容量;
    duration, 时长; distance, 距离; speed, 速度; temperature, 温度; person, 人员
""")

# Other names of one thing, where initials do not lead from one to the other.
ALIASES = _groups("""
    usa, us, united states, united states of america, america, american, 美国;
    uk, united kingdom, great britain, britain, british, 英国; china, chinese, 中国;
    france, french, 法国; germany, german, 德国; japan, japanese, 日本; canada, canadian, 加拿大;
    brazil, brazilian, 巴西; india, indian, 印度; italy, italian, 意大利; spain, spanish, 西班牙;
    russia, russian, 俄罗斯; australia, australian, 澳大利亚; mexico, mexican, 墨西哥;
    netherlands, holland, dutch, 荷兰; sweden, swedish, 瑞典; switzerland, swiss, 瑞士;
    portugal, portuguese, 葡萄牙; ireland, irish, 爱尔兰; europe, european, 欧洲; asia, asian, 亚洲;
    africa, african, 非洲; female, f, women, woman, 女, 女性; male, m, men, man, 男, 男性
""")

# Words that play one part in a query, by a name for that part.
CUES = {
    word: cue
    for cue, words in {
        "count": "count many number numbers 多少 几 几个 数量 个数 数目 总数",
        "avg": "average avg mean 平均 平均值",
        "sum": "total sum combined 总 总和 总共 一共",
        "max": "maximum max 最大值",
        "min": "minimum min 最小值",
        "most": """most highest largest greatest biggest longest oldest latest top best newest
            heaviest tallest last 最多 最大 最高 最长 最晚 最近 最好 最""",
        "least": """least lowest smallest fewest shortest youngest earliest cheapest worst bottom
            最少 最小 最低 最短 最早""",
        "more": """more greater higher larger bigger longer older later above over after exceed
            exceeds exceeding heavier taller 超过 大于 高于 多于 以上 之后 以后""",
        "less": """less fewer lower smaller shorter younger earlier below under before cheaper
            小于 低于 少于 以下 之前 以前 不到""",
        "not": "not no never without t except excluding neither nor 不 没 没有 未 不是 从未 除了",
        "each": "each per every 每 每个 各 各个 每种 每位 每一 分别",
        "distinct": "distinct different unique 不同",
        "sort": "order ordered sort sorted rank ranked 排序 排列 顺序",
        "asc": "ascending increasing alphabetical alphabetically lexicographic 升序",
        "desc": "descending decreasing reverse reversed 降序",
        "and": "and 和 与 及 以及 并且 且",
        "or": "or either 或 或者",
        "both": "both also 既 同时",
        "like": "contain contains containing substring letter start starts ending ends 包含 含有",
        "that": "that who whose which where with have has had having",
        "of": "of 的",
        "in": "in for from at on 在",
        "by": "by 按 按照",
        "than": "than 比",
        "between": "between 之间",
        "what": "what 什么 哪些 哪个",
    }.items()
    for word in words.split()
}
