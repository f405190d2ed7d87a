-- An invented chain of clinics. Money is in fen, and times kept as text are Shanghai's.
BEGIN;
-- Three seeded pseudo-random numbers for each row number, so that a row's draws never change.
CREATE TEMP TABLE dice (i INTEGER PRIMARY KEY, a, b, c);
WITH RECURSIVE n(i) AS (
  SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 8 * (julianday('now') - julianday('2023-12-01'))
), x AS (SELECT i, (i * 48271 + 530917) % 2147483647 AS x FROM n),
y AS (SELECT i, x * x % 2147483647 AS y FROM x)
INSERT INTO dice SELECT i, y * y % 2147483647, (y + 101) * (y + 7919) % 2147483647 * 16807 % 2147483647,
  (y * y % 2147483647 + 13) * y % 2147483647 FROM y;

CREATE TABLE md (md_id INTEGER PRIMARY KEY, md_mc TEXT, cs TEXT, dq TEXT, jy_lx INTEGER, ky_rq INTEGER);
INSERT INTO md VALUES (1, '徐汇店', '上海', '华东', 1, 20180512), (2, '浦东店', '上海', '华东', 1, 20190901),
  (3, '西湖店', '杭州', '华东', 1, 20200618), (4, '玄武店', '南京', '华东', 2, 20210320),
  (5, '朝阳店', '北京', '华北', 1, 20191111), (6, '海淀店', '北京', '华北', 2, 20220708),
  (7, '天河店', '广州', '华南', 1, 20210915), (8, '南山店', '深圳', '华南', 2, 20230301),
  (9, '锦江店', '成都', '西南', 2, 20230826);

CREATE TABLE ks (ks_id INTEGER PRIMARY KEY, ks_mc TEXT);
INSERT INTO ks VALUES (1, '口腔科'), (2, '儿科'), (3, '皮肤科'), (4, '中医科'), (5, '眼科'), (6, '全科');

CREATE TABLE ys (ys_id INTEGER PRIMARY KEY, xm TEXT, ks_id INTEGER REFERENCES ks, zc TEXT, rz_rq TEXT, lz_rq TEXT);
INSERT INTO ys SELECT i,
  substr('王李张刘陈杨黄赵周吴', i % 10 + 1, 1) || substr('文思雅志晓', i / 10 + 1, 1) || substr('远宁琴明岚峰涵', i % 7 + 1, 1),
  i % 6 + 1, '0' || (a % 4 + 1), date('2018-05-01', (b % 2000) || ' days'),
  CASE WHEN i > 30 THEN date('2024-01-01', (c % 900) || ' days') END
FROM dice WHERE i <= 35;

CREATE TABLE sfxm (xm_id INTEGER PRIMARY KEY, xm_mc TEXT, lb TEXT, dj INTEGER);
INSERT INTO sfxm VALUES (1, '血常规', '检验', 3500), (2, '过敏原筛查', '检验', 42000), (3, '肝功能', '检验', 9600),
  (4, '彩超', '影像', 18000), (5, '全景片', '影像', 12500), (6, '洗牙', '治疗', 29800), (7, '补牙', '治疗', 46000),
  (8, '针灸', '治疗', 15800), (9, '雾化', '治疗', 6800), (10, '光子嫩肤', '治疗', 128000),
  (11, '中药饮片', '药品', 21300), (12, '滴眼液', '药品', 5450), (13, '流感疫苗', '疫苗', 16800), (14, '乙肝疫苗', '疫苗', 11000);

CREATE TABLE hz (hz_id INTEGER PRIMARY KEY, xm TEXT, xb INTEGER, cs_nf INTEGER, hy_dj TEXT, ly TEXT,
  jd_sj INTEGER, kye INTEGER, sf_cs INTEGER, sc_bz TEXT);
INSERT INTO hz SELECT * FROM (SELECT i,
  substr('孙马朱胡郭何林罗高郑梁谢宋唐许韩冯邓曹彭', i % 20 + 1, 1) || substr('子若一可嘉书静海俊梦天语安景心', i / 20 % 15 + 1, 1)
    || substr('轩怡然桐辰瑶航悦泽萱', i / 300 % 10 + 1, 1),
  1 + (a % 100 < 56), 1948 + a / 100 % 74, 'V' || substr('0000011123', a / 10000 % 10 + 1, 1),
  json_extract('["大众点评","小红书","朋友介绍","抖音","自然到店","朋友介绍","大众点评"]', '$[' || (b % 7) || ']'),
  1696118400 + i * 72000 + b / 10 % 40000 AS at, CASE WHEN c % 3 = 0 THEN c / 10 % 300000 ELSE 0 END,
  c / 1000 % 25 = 0, CASE WHEN b / 1000 % 30 = 0 THEN 'Y' ELSE 'N' END FROM dice) WHERE at <= unixepoch();

CREATE TABLE jz (jz_id INTEGER PRIMARY KEY, hz_id INTEGER, md_id INTEGER, ys_id INTEGER, jz_sj TEXT, zt INTEGER,
  jz_lx TEXT, yy_qd TEXT, zf_fs TEXT, ss_je INTEGER, hz_fz INTEGER, sc_sj TEXT);
INSERT INTO jz SELECT * FROM (SELECT i, 1 + a % (105 + i / 7), 1 + min(b % 11, b / 11 % 9), 1 + b / 100 % 30,
  datetime('2024-01-01 07:00', ((i - 1) / 7) || ' days', ((i - 1) % 7 * 6600 + c % 6600) || ' seconds') AS at,
  CASE WHEN a / 10000 % 100 < 78 THEN 2 WHEN a / 10000 % 100 < 87 THEN 7 WHEN a / 10000 % 100 < 95 THEN 8 ELSE 9 END,
  CASE WHEN b / 10000 % 10 < 4 THEN 'C' ELSE 'F' END,
  json_extract('["小程序","小程序","电话","现场","美团"]', '$[' || (b / 100000 % 5) || ']'),
  json_extract('["WX","WX","ZFB","YB","YB","CZK"]', '$[' || (c / 10000 % 6) || ']'), 0, 2 + c / 100000 % 55,
  CASE WHEN a / 1000000 % 40 = 0 THEN datetime('2024-01-01 22:00', ((i - 1) / 7) || ' days') END
FROM dice) WHERE at <= datetime('now', '+8 hours');

CREATE TABLE jz_mx (mx_id INTEGER PRIMARY KEY, jz_id INTEGER, xm_id INTEGER, sl INTEGER, je INTEGER);
INSERT INTO jz_mx (jz_id, xm_id, sl, je)
SELECT jz_id, xm_id, 1 + (a / 7 + k) % 3, dj * (1 + (a / 7 + k) % 3) * (80 + b / 13 % 21) / 100
FROM jz CROSS JOIN dice ON i = jz_id CROSS JOIN (SELECT 0 AS k UNION SELECT 1 UNION SELECT 2) ON k <= c / 17 % 3
CROSS JOIN sfxm ON xm_id = 1 + (c / 1000 + k * 5) % 14 WHERE zt IN (2, 9);
CREATE INDEX jz_mx_jz ON jz_mx (jz_id);
UPDATE jz SET ss_je = (SELECT COALESCE(SUM(je), 0) FROM jz_mx WHERE jz_id = jz.jz_id);
UPDATE jz SET hz_fz = NULL WHERE zt IN (7, 8);
CREATE TABLE jz_bak AS SELECT * FROM jz WHERE jz_sj < '2024-04-01';

CREATE TABLE pj (pj_id INTEGER PRIMARY KEY, jz_id INTEGER, pf INTEGER, pj_sj INTEGER);
INSERT INTO pj (jz_id, pf, pj_sj) SELECT * FROM (
  SELECT jz_id, substr('1233444455555555', b / 19 % 16 + 1, 1), (unixepoch(jz_sj) - 28800 + a % 200000) * 1000 AS at
  FROM jz JOIN dice ON i = jz_id JOIN hz USING (hz_id)
  WHERE zt = 2 AND c / 23 % 5 < 2 AND sc_sj IS NULL AND sf_cs = 0 AND sc_bz = 'N') WHERE at <= unixepoch() * 1000;

CREATE TABLE cz (cz_id INTEGER PRIMARY KEY, hz_id INTEGER, md_id INTEGER, cz_rq INTEGER, cz_je INTEGER, zs_je INTEGER, zt TEXT);
INSERT INTO cz SELECT * FROM (SELECT i, 1 + c % (105 + i / 2), 1 + a / 31 % 9,
  CAST(strftime('%Y%m%d', '2024-01-01', ((i - 1) / 2) || ' days') AS INTEGER) AS day,
  (1 + b / 29 % 50) * 10000, b / 29 % 50 / 10 * 5000, CASE WHEN a / 37 % 12 = 0 THEN 'X' ELSE 'S' END
FROM dice) WHERE day <= CAST(strftime('%Y%m%d', 'now', '+8 hours') AS INTEGER);
COMMIT;
