- sql: SELECT city FROM customer GROUP BY city ORDER BY count(*) DESC LIMIT 3
  skeleton: SELECT _ FROM _ GROUP BY _ ORDER BY COUNT(*) DESC LIMIT _
  template: SELECT city FROM customer GROUP BY city ORDER BY COUNT(*) DESC LIMIT _
- sql: select T1."Name" AS who from Customer T1 where T1.city = 'Oslo' order by 1 asc -- a note
  skeleton: SELECT _ FROM _ WHERE _ = _ ORDER BY _
  template: SELECT name FROM customer WHERE city = _ ORDER BY _
- sql: SELECT a.x FROM a INNER JOIN b ON a.id = b.a_id LEFT OUTER JOIN c USING (id), d
  skeleton: SELECT _ FROM _ JOIN _ JOIN _ JOIN _
  template: SELECT x FROM a JOIN b LEFT JOIN c JOIN d
- sql: SELECT SUM(price) AS spent FROM sales.item ORDER BY spent DESC
  dialect: postgres
  skeleton: SELECT SUM(_) FROM _ ORDER BY _ DESC
  template: SELECT SUM(price) FROM sales.item ORDER BY _ DESC
- sql: SELECT DISTINCT x FROM a WHERE x NOT IN (SELECT y FROM b) EXCEPT SELECT z FROM (SELECT * FROM c) t
  skeleton: SELECT DISTINCT _ FROM _ WHERE NOT _ IN (SELECT _ FROM _) EXCEPT SELECT _ FROM (SELECT * FROM _)
  template: SELECT DISTINCT x FROM a WHERE NOT x IN (SELECT y FROM b) EXCEPT SELECT z FROM (SELECT * FROM c)
- sql: WITH top AS (SELECT RANK() OVER (PARTITION BY k ORDER BY v DESC) r FROM a) SELECT r FROM top
  skeleton: WITH _ AS (SELECT RANK() OVER (PARTITION BY _ ORDER BY _ DESC) FROM _) SELECT _ FROM _
  template: WITH top AS (SELECT RANK() OVER (PARTITION BY k ORDER BY v DESC) FROM a) SELECT _ FROM top
- sql: SELECT 名称 FROM 学校 WHERE 省份 LIKE '北京%' AND 人数 BETWEEN 1 AND 2
  skeleton: SELECT _ FROM _ WHERE _ LIKE _ AND _ BETWEEN _ AND _
  template: SELECT 名称 FROM 学校 WHERE 省份 LIKE _ AND 人数 BETWEEN _ AND _
- sql: SELECT data ->> 'secret' FROM a WHERE b ILIKE E'secret' AND c = $$secret$$ AND d = N'secret'
  dialect: postgres
  skeleton: SELECT JSON_EXTRACT_SCALAR(_, _) FROM _ WHERE _ ILIKE _ AND _ = _ AND _ = _
  template: SELECT JSON_EXTRACT_SCALAR(data, _) FROM a WHERE b ILIKE _ AND c = _ AND d = _
