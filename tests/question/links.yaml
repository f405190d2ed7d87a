# Questions on the database of test_linking.py. A link is its text, then its best target as
# table[.column[=value]], and then ~ if the match is not exact.
- question: Which 3 cities have the most customers?
  skeleton: Which NUMBER COLUMN have the most TABLE?
  links: {cities: customer.city, customers: customer}
  tables: [customer]
- question: how many customers are in canada
  skeleton: how many TABLE are in VALUE
  links: {canada: customer.country=Canada}
- question: Which customers bought a kettle?
  links: {kettle: product.title=Kettle}
  tables: [customer, product, purchase]

# Values across accents, plurals, typos, other names and short forms.
- {question: customers in sao paulo, links: {sao paulo: customer.city=São Paulo}}
- {question: "How many teapots were sold?", links: {teapots: product.title=Teapot~}}
- {question: customers from Germnay, links: {Germnay: customer.country=Germany~}}
- {question: "What did Dieter Vogle buy?", links: {Dieter Vogle: customer.name=Dieter Vogel~}}
- {question: customers in the United States, links: {United States: customer.country=USA~}}
- {question: customers in NY, links: {NY: customer.city=New York~}}
- {question: List the female staff, links: {female: employee.sex=F~, staff: employee~}}
- {question: "What is Ana Lima's email?", links: {Ana Lima: customer.name=Ana Lima}}
- {question: customers in Aberdeen today, links: {Aberdeen: "customer.city=Aberdeen "}}
- {question: "Who knows C++?", links: {C++: employee.skill=C++}}
- {question: "Who knows C# or C?", links: {"C#": "employee.skill=C#", C: employee.skill=C}}
- {question: 'Who wrote "the end"?', links: {the end: song.title=The End}}
- {question: "How long is Yesterday?", links: {Yesterday: song.title=Yesterday}}
- {question: List the Country products, links: {Country: product.category=Country}}
- {question: List the world products, links: {world: product.category=World}}
- {question: customers in the us, links: {us: customer.country=USA~}}
- {question: "Play 'Rock O' Clock'", values: [Rock O' Clock]}
- {question: the song with title 70174, links: {"70174": song.title=70174}}

# Words that equal or resemble a value by chance.
- {question: "What did we sell yesterday?", values: []}
- {question: "Who is the one that can show us the most?", values: []}
- {question: "Which products are for a forest?", values: []}
- {question: "Which products suit a kitten?", values: []}
- {question: "Is there a horse for sale?", values: []}
- {question: "Who knows F#?", values: []}
- {question: customers in Austria, values: []}
- {question: products that cost 15, values: []}
- {question: "Where in the world are we known?", values: []}
- {question: purchases in May, skeleton: TABLE in DATE}
- {question: products that cost 70174, values: []}

# Names.
- {question: the names of the products, links: {names: product.title~}}
- {question: ids of the employees, links: {ids of the employees: employee.EmpID~}}
- {question: last name of each employee, links: {last name: employee.lname~}}
- {question: date of hire of employees, links: {date of hire: employee.hire_date}}
- {question: "How many custmers are there?", links: {custmers: customer~}}
- {question: "How many clients are there?", links: {clients: customer~}}
- question: List products in descending order of price
  skeleton: List TABLE in descending order of COLUMN
- question: How many orders are there?
  links: {orders: order}

# Numbers, dates and names that the database does not have.
- question: Show the five purchases since March 3, 2020 above 1,200.50
  skeleton: Show the NUMBER TABLE since DATE above NUMBER
- question: Which one of the customers has more than one purchase?
  skeleton: Which one of the TABLE has more than NUMBER TABLE?
- question: Has Grace Hopper seen 'Blue Mug'?
  skeleton: Has VALUE seen 'VALUE'?
  values: []

# Chinese, on Chinese and on English names.
- question: 北京有多少客户？
  skeleton: VALUE有多少TABLE？
  links: {北京: customer.city=北京市~, 客户: customer~}
- question: 有多少首歌曲
  links: {歌曲: song~}
- question: Germany有多少客户
  links: {Germany: customer.country=Germany}
- question: 北大的招生人数是多少？
  links: {北大: 学校.名称=北京大学~, 招生人数: 学校.招生人数}
- question: 招生人数最多的前三所学校
  skeleton: COLUMN最多的前NUMBER所TABLE
