# Model-written kinds of spreadsheet, and the ways people speak of their columns. Alternatives are split by "|".
#   cells   a maker in spreadsheets.py with its bounds, or the values themselves
#   words   other names for the column          ask   looks it up for the row {x}
#   is      a predicate with the value {v}       of    the same, after a noun
#   adjective: the value can stand before a noun ("unpaid invoices")
#   high, low, more, less   superlatives and comparatives    most   "who {most} the most"
#   sum, mean   ask for the total or the average, with filters {f} or a noun phrase {np}
fields:
  person: {headers: Name|Full name|Name, cells: person, words: name|person}
  reference: {headers: ID|Ref|No.|Number|Reference|Code, cells: code, words: id|number|reference}
  serial: {headers: ID|No|#|Index, cells: serial, words: id|number}
  product: {headers: Product|Item|Product name|Description|Article, cells: thing, words: product|item}
  title: {headers: Title|Name, cells: title, words: title|name}
  company: {headers: Company|Name|Account|Organisation, cells: company, words: company|firm}
  place: {headers: Name|Site|Location, cells: town, words: name|place}
  model: {headers: Model|Name|Make and model, cells: model, words: model|name}
  customer: {headers: Customer|Client|Customer name|Buyer|Billed to, cells: company, repeats: 1, words: customer|client, of: "from {v}|for {v}|by {v}|to {v}|placed by {v}|sent to {v}", is: "are from {v}|went to {v}|does {v} have|did {v} place|came from {v}|did {v} make", ask: "who placed {x}|who is {x} for|who ordered {x}", who: 1, adjective: 1}
  supplier: {headers: Supplier|Vendor|Manufacturer|Brand|Maker, cells: company, repeats: 1, words: supplier|vendor|maker, of: "from {v}|supplied by {v}|made by {v}|by {v}", is: "come from {v}|does {v} supply|are made by {v}|does {v} make|do we get from {v}", ask: "who supplies {x}|who makes {x}|where do we get {x}|who sells {x}", who: 1, adjective: 1}
  owner: {headers: Owner|Assigned to|Assignee|Manager|Lead|Responsible, cells: person, repeats: 1, words: owner|person|manager, of: "assigned to {v}|owned by {v}|managed by {v}|for {v}|led by {v}", is: "belong to {v}|does {v} have|are assigned to {v}|does {v} manage|is {v} handling", ask: "who owns {x}|who is in charge of {x}|who is responsible for {x}|who manages {x}", who: 1}
  seller: {headers: Rep|Salesperson|Sales rep|Agent|Employee, cells: person, repeats: 1, words: rep|salesperson|seller, of: "by {v}|for {v}|made by {v}|handled by {v}", is: "did {v} make|did {v} handle|were made by {v}", ask: "who sold {x}|who handled {x}", who: 1}
  author: {headers: Author|Director|Artist|Writer|Creator, cells: person, repeats: 1, of: "by {v}|from {v}", is: "are by {v}|did {v} make|did {v} write", ask: "who made {x}|who is {x} by|who wrote {x}", who: 1}
  sold: {headers: Product|Item|Product line, cells: thing, repeats: 1, words: product|item, of: "for {v}|of {v}", is: "are for {v}|included {v}", adjective: 1}
  department: {headers: Department|Dept|Team|Division, cells: Sales|Marketing|Finance|Engineering|Human Resources|Legal|Support|Operations|IT|Research|Design|Logistics|Customer Service, words: department|team, of: "in {v}|in the {v} department|from {v}|working in {v}|for {v}|on the {v} team", is: "work in {v}|are in {v}|does {v} have|are in the {v} department", ask: "which department is {x} in|which team does {x} work in", adjective: 1}
  job: {headers: Role|Job title|Position|Occupation, cells: Engineer|Analyst|Manager|Nurse|Driver|Teacher|Clerk|Technician|Senior Engineer|Accountant|Designer|Intern|Cook, words: role|job|position, is: "are {v}s|work as {v}s|work as a {v}", of: "who are {v}s|working as {v}s", ask: "what does {x} do|what is {x}'s job", noun: 1}
  city: {headers: City|Town|Office|Location|Branch, cells: city, words: city|location|town, of: "in {v}|from {v}|based in {v}|located in {v}|at {v}", is: "are in {v}|are based in {v}|are located in {v}|come from {v}|does {v} have", ask: "where is {x}|where is {x} based|where does {x} work|which city is {x} in|where is {x} located", adjective: 1}
  country: {headers: Country|Origin|Nationality|Nation|Market, cells: France|Germany|Japan|Canada|Brazil|India|Italy|Spain|Mexico|USA|UK|China|Kenya|Australia|South Africa|Sweden, words: country, of: "in {v}|from {v}|for {v}|made in {v}", is: "are from {v}|come from {v}|are in {v}|does {v} have", ask: "where is {x} from|which country is {x} from|where does {x} come from", adjective: 1}
  nation: {headers: Country|Country name|State|Entity, cells: town, words: country}
  region: {headers: Region|Area|Territory|Zone|District, cells: North|South|East|West|Central|Northeast|Southwest|Midlands|Europe|Asia|Africa|North America|Oceania, words: region|area, of: "in {v}|in the {v}|in the {v} region|for {v}|from the {v}", is: "are in the {v}|are in {v}|does the {v} region have|belong to the {v} region", ask: "which region is {x} in", adjective: 1}
  spending: {headers: Category|Type|Expense type|Account|Cost centre, cells: Travel|Rent|Food|Energy|Office supplies|Software|Insurance|Groceries|Fuel|Training|Repairs|Advertising|Utilities|Meals, words: category|type|kind, of: "on {v}|for {v}|in the {v} category|under {v}", is: "are for {v}|were on {v}|fall under {v}", adjective: 1}
  range: {headers: Category|Type|Group|Section|Class, cells: Tools|Garden|Kitchen|Electronics|Furniture|Toys|Clothing|Stationery|Lighting|Drinks|Dairy|Hardware|Sports, words: category|type|kind, of: "in {v}|in the {v} category|under {v}|of type {v}", is: "are in {v}|are in the {v} category|belong to {v}", ask: "what kind of thing is {x}|which category is {x} in", adjective: 1}
  genre: {headers: Genre|Category|Subject|Main genre, cells: Drama|Comedy|Horror|History|Romance|Fantasy|Thriller|Documentary|Science Fiction|Poetry|Crime, words: genre|kind, of: "in the {v} genre", is: "are {v}|are classed as {v}", adjective: 1}
  paid: {headers: Status|Payment status|State, cells: paid|unpaid|overdue|pending|disputed|refunded|draft|void, words: status, is: "are {v}|have been {v}|are still {v}|are marked {v}|were {v}|remain {v}", of: "that are {v}|marked as {v}|that are still {v}", adjective: 1}
  progress: {headers: Status|State|Stage, cells: open|closed|in progress|shipped|cancelled|delivered|on hold|completed|returned|active|resolved|new|won|lost, words: status|state, is: "are {v}|are still {v}|have been {v}|were {v}|are currently {v}", of: "that are {v}|that were {v}|marked {v}", adjective: 1}
  priority: {headers: Priority|Severity|Risk|Urgency, cells: High|Medium|Low|Critical|Urgent|Minor|Normal, is: "are {v} {c}|have {v} {c}|are {v}", of: "with {v} {c}|of {v} {c}", adjective: 1}
  method: {headers: Payment method|Payment|Paid by|Channel, cells: Cash|Credit card|Bank transfer|Cheque|Online|Voucher|Direct debit, words: payment method, of: "paid by {v}|paid in {v}|paid with {v}|made by {v}", is: "were paid by {v}|were paid in {v}|used {v}", ask: "how was {x} paid", adjective: 1}
  sex: {headers: Sex|Gender, cells: Male|Female, words: sex|gender, is: "are {v}|were {v}", of: "who are {v}", adjective: 1, noun: 1}
  colour: {headers: Colour|Color|Finish|Material, cells: Red|Blue|Green|Black|White|Silver|Yellow|Oak|Steel|Grey, is: "are {v}|come in {v}", of: "in {v}", adjective: 1}
  grade: {headers: Grade|Group|Class|Tier|Band|Block|Treatment, cells: A|B|C|D|E|F|G, is: "are in {c} {v}|have {c} {v}|got {c} {v}", of: "in {c} {v}|with {c} {v}|for {c} {v}"}
  level: {headers: Class|Level|Floor|Grade|Stage|Zone|Year group, cells: whole 1 5, repeats: 1, is: "are in {c} {v}|were in {c} {v}", of: "in {c} {v}|for {c} {v}|at {c} {v}"}
  quality: {headers: Condition|Quality|Plan|Size|Tier, cells: Good|Very good|Fair|Poor|Excellent|Premium|Standard|Basic|Large|Small|First|Second|Third, is: "are {v}|have a {v} {c}|are in {v} {c}|are rated {v}", of: "in {v} {c}|with a {v} {c}|of {v} {c}", adjective: 1}
  weekday: {headers: Day|Weekday|Day of week, cells: Monday|Tuesday|Wednesday|Thursday|Friday|Saturday|Sunday, words: day|day of the week, of: "on {v}|on {v}s", is: "are on {v}|were on {v}|fall on a {v}", ask: "what day is {x}|when is {x}", adjective: 1}
  month: {headers: Month|Period, cells: January|February|March|April|May|June|July|August|September|October|November|December, words: month, of: "in {v}|for {v}|during {v}", is: "were in {v}|are in {v}", adjective: 1}
  sky: {headers: Weather|Conditions|Outlook, cells: rain|sun|snow|fog|cloudy|storm|clear|windy, is: "had {v}|were {v}", of: "with {v}", adjective: 1}
  fuel: {headers: Fuel|Fuel type|Body|Transmission|Drive, cells: Petrol|Diesel|Electric|Hybrid|Manual|Automatic|Van|Compact, is: "are {v}|use {v}|run on {v}", of: "that are {v}", adjective: 1}
  variety: {headers: Species|Variety|Breed|Type|Strain, cells: coinage, repeats: 1, is: "are {v}|belong to the {v} {c}|are of the {v} {c}", of: "of {c} {v}|of the {v} {c}|for {v}", adjective: 1, noun: 1}
  site: {headers: Site|Station|Farm|Lake|Plot|Warehouse|Store, cells: town, repeats: 1, is: "are at {v}|were found at {v}|come from {v}|were recorded at the {v} {c}", of: "at {v}|from {v}|on {v} {c}|at the {v} {c}|in {v}", ask: "where is {x}|where is {x} kept"}
  email: {headers: Email|E-mail|Contact, cells: email, words: email|email address, ask: "how can I email {x}"}
  phone: {headers: Phone|Telephone|Mobile|Extension, cells: phone, words: phone number|number}
  note: {headers: Notes|Comment|Remarks|Details, cells: note, words: note|comment}
  settled: {headers: Paid|Approved|Delivered|Completed|Active|Insured|Returned|Confirmed|Passed|Renewed|Married|Vaccinated, cells: flag, yes: "are {c}|were {c}|have been {c}", no: "are not {c}|were not {c}|haven't been {c}|aren't {c} yet", adjective: 1}
  member: {headers: Member|Smoker|Student|Veteran|Subscriber|Volunteer|Resident, cells: flag, yes: "are {c}s|were {c}s", no: "are not {c}s|are non-{c}s|aren't {c}s", noun: 1}
  outcome: {headers: Attended|Survived|Churned|Responded|Graduated|Recovered|Voted|Failed, cells: flag, yes: "{c}|have {c}", no: "have not {c}|did not {c}|never {c}|haven't {c}"}
  manner: {headers: Remote|Part time|Online|Full time|Overseas, cells: flag, yes: "are {c}|work {c}|work {c}ly", no: "are not {c}|don't work {c}", adjective: 1}
  ordinal: {headers: Month, cells: whole 1 12, repeats: 1, months: 1, of: "in {v}|for {v}", is: "were in {v}"}
  fitted: {headers: Garden|Parking|Balcony|Warranty|Wifi|Air conditioning|Garage, cells: flag, yes: "have a {c}|have {c}|come with {c}", no: "have no {c}|don't have a {c}|do not have {c}"}
  price: {headers: Price|Unit price|Cost|List price|Retail price|Fee, cells: money 1 900, words: price|cost, ask: "how much is {x}|what does {x} cost|how much does {x} cost|how expensive is {x}|what do we charge for {x}|how much for {x}", high: most expensive|dearest|priciest|highest priced, low: cheapest|least expensive|lowest priced, more: more expensive, less: cheaper, is: "cost {v}|are priced {v}|sell for {v}|are {v}", of: "costing {v}|priced {v}|that cost {v}", most: costs, mean: "how much do {np} cost on average"}
  amount: {headers: Amount|Total|Value|Amount due|Net amount|Total bill|Order value, cells: money 10 9000, adds: 1, words: amount|value, ask: "how much is {x}|how much was {x} for|what is {x} worth", high: largest|biggest|highest|most expensive|most valuable, low: smallest|lowest|cheapest, more: larger|bigger, less: smaller, is: "are {v}|are worth {v}|were {v}|came to {v}", of: "{v}|worth {v}|of {v}", most: spent|paid|ordered|was billed, sum: "how much are {np} worth|what do {np} come to|what do {np} add up to|how much money is there in {np}|what is the total of {np}|what is the total {f}|how much was billed {f}|how much in total {f}", mean: "what is the average {np1}|how big is the average {np1}"}
  expense: {headers: Amount|Cost|Spend|Debit|Expense|Paid out, cells: money 3 2500, adds: 1, words: amount|cost|spending|spend|expenditure, ask: "how much was {x}|what did {x} cost", high: largest|biggest|most expensive, low: smallest|cheapest, is: "were {v}|cost {v}|are {v}", of: "{v}|costing {v}", most: cost|spent, sum: "how much did we spend {f}|what did we spend {f}|how much did I spend {f}|how much was spent {f}|how much have we paid {f}|what did {np} cost in total|what is the total {f}|how much money went out {f}", mean: "how much did we spend on average {f}|what is the average {np1}"}
  revenue: {headers: Revenue|Sales|Turnover|Income|Gross|Total sales|Takings, cells: money 200 900000, adds: 1, words: revenue|sales|income, ask: "how much did {x} make|how much did {x} bring in|how much money did {x} earn", high: highest-earning|biggest|highest grossing, low: lowest-earning|smallest, is: "made {v}|brought in {v}|earned {v}", of: "making {v}|that made {v}", most: made|earned|brought in, sum: "how much did we make {f}|how much money did we take {f}|what were {c} {f}|how much {c} did we get {f}|how much {c} was generated {f}|how much did {np} bring in"}
  profit: {headers: Profit|Margin|Net profit|Balance|Tax|Tip|Commission|Discount|Shipping cost|Bonus, cells: money 0 4000, adds: 1, sum: "how much {c} was there {f}|how much {c} did we get {f}|how much {c} was paid {f}"}
  budget: {headers: Budget|Planned|Target|Estimate|Forecast, cells: money 1000 90000, adds: 1, rival: actual}
  actual: {headers: Actual|Spent|Actual cost|Outturn, cells: money 1000 90000, adds: 1, words: spending, sum: "how much was spent {f}"}
  salary: {headers: Salary|Annual salary|Pay|Wage|Base pay|Income, cells: money 18000 140000, words: salary|pay|earnings, ask: "how much does {x} earn|what does {x} make|how much is {x} paid|what does {x} earn", high: highest paid|best paid|highest earning, low: lowest paid|worst paid|lowest earning, more: better paid, is: "earn {v}|make {v}|are paid {v}", of: "earning {v}|who earn {v}|paid {v}", most: earns|makes|is paid, sum: "what is the total payroll {f}|how much do we pay {np} in total|how much do {np} earn altogether", mean: "how much do {np} earn on average"}
  quantity: {headers: Quantity|Qty|Units|Units sold|Count|Volume, cells: whole 1 120, adds: 1, words: quantity|units|number of units, counts: units|items|pieces, most: sold|ordered|bought, sum: "how many units were sold {f}|how many units did we sell {f}|how many items were ordered {f}|how many units {f}|how many were sold {f}"}
  stock: {headers: Stock|In stock|Quantity in stock|On hand|Stock level|Qty, cells: whole 0 60, adds: 1, words: stock|stock level|quantity, ask: "how many {x} are in stock|how many {x} do we have|how many {x} are left|how much stock of {x} is there", is: "have {v} in stock|have {v} units left", of: "with {v} in stock", none: "are out of stock|have no stock|have none left|are sold out", sum: "how many units are in stock {f}|how much stock do we hold {f}", rival: reorder}
  reorder: {headers: Reorder level|Minimum|Reorder point|Safety level, cells: whole 5 40}
  age: {headers: Age|Age (years), cells: whole 1 85, words: age, ask: "how old is {x}|how old was {x}", high: oldest|eldest, low: youngest, more: older, less: younger, is: "are {v}|are {v} years old|are aged {v}|were {v}", of: "aged {v}|{v}|{v} years old|who are {v}", mean: "how old are {np} on average"}
  height: {headers: Height|Height (cm)|Elevation|Altitude, cells: whole 10 900 cm, words: height, ask: "how tall is {x}|how high is {x}", high: tallest|highest, low: shortest|lowest, more: taller|higher, less: shorter|lower, is: "are {v} tall|are {v} high", mean: "how tall are {np} on average"}
  weight: {headers: Weight|Mass|Weight (kg)|Net weight|Body weight, cells: real 1 900 kg, words: weight|mass, ask: "how heavy is {x}|how much does {x} weigh|what does {x} weigh", high: heaviest, low: lightest, more: heavier, less: lighter, is: "weigh {v}", of: "weighing {v}|that weigh {v}", most: weighs, sum: "how much do {np} weigh in total", mean: "how much do {np} weigh on average"}
  duration: {headers: Duration|Length|Running time|Minutes|Time taken, cells: whole 5 200 min, words: duration|length, ask: "how long is {x}|how long does {x} take|how long did {x} last", high: longest, low: shortest, more: longer, less: shorter, is: "last {v}|took {v}|run {v}", of: "lasting {v}", mean: "how long are {np} on average"}
  distance: {headers: Distance|Miles|Mileage|Km, cells: real 1 900 km, adds: 1, words: distance, ask: "how far is {x}", high: longest|farthest, low: shortest|nearest, more: longer|farther, less: shorter, is: "covered {v}|were {v} miles", most: travelled|drove, sum: "how far did we travel {f}|how many miles were driven {f}"}
  speed: {headers: Speed|Top speed|Max speed, cells: whole 20 300 km/h, words: speed, ask: "how fast is {x}", high: fastest|quickest, low: slowest, more: faster, less: slower}
  power: {headers: Horsepower|Power|Output|Wattage, cells: whole 40 500, words: power, ask: "how powerful is {x}", high: most powerful|strongest, low: least powerful|weakest, more: more powerful}
  area: {headers: Area|Size|Floor area|Capacity, cells: whole 20 9000, words: area|size, ask: "how big is {x}|how large is {x}", high: largest|biggest, low: smallest, more: larger|bigger, less: smaller}
  population: {headers: Population|Pop|Inhabitants|Residents, cells: whole 900 9000000, adds: 1, words: population, counts: people|inhabitants, ask: "how many people live in {x}", high: most populous|most populated, low: least populous|least populated, more: more populous, is: "have {v} people|have {v} inhabitants", sum: "how many people live {f}"}
  rating: {headers: Rating|Score|Stars|Average rating|Satisfaction|Review score, cells: real 1 10, words: rating|score, ask: "how is {x} rated|how good is {x}", high: best|best rated|highest rated|top rated, low: worst|lowest rated|worst rated, more: better|rated higher, less: worse, is: "are rated {v}|scored {v}", of: "rated {v}|scoring {v}"}
  mark: {headers: Score|Mark|Maths|Final exam|Test score|Reading score|Result, cells: whole 20 100, ask: "what did {x} get in {c}|what did {x} score in {c}", is: "scored {v} in {c}|got {v} in {c}", of: "scoring {v} in {c}"}
  temperature: {headers: Temperature|Temp|Mean temp|Air temperature, cells: real -12 38 °C, words: temperature, ask: "how warm was {x}|how hot is {x}", high: hottest|warmest, low: coldest|coolest, more: warmer|hotter, less: colder}
  upper: {headers: Max temp|Maximum temperature|High|Max pressure|Daily high, cells: real 5 40}
  lower: {headers: Min temp|Minimum temperature|Low|Min pressure|Daily low, cells: real -15 20}
  rain: {headers: Rainfall|Precipitation|Rain (mm), cells: real 0 40 mm, adds: 1, words: rainfall|rain, high: wettest|rainiest, low: driest, none: "had no {c}|had zero {c}", sum: "how much rain fell {f}|how much {c} was there {f}"}
  hours: {headers: Hours|Hours worked|Billable hours|Overtime hours, cells: real 0 12, adds: 1, words: hours|time, counts: hours, most: worked|logged, sum: "how many hours were worked {f}|how many hours were logged {f}|how much time was spent {f}"}
  tally: {headers: Visitors|Passengers|Goals|Votes|Downloads|Calls|Cases|Deaths|Tickets sold|Clicks|Guests|Accidents|Complaints|Wins, cells: whole 0 400, adds: 1, counts: "{c}", none: "had no {c}|have zero {c}"}
  parts: {headers: Bedrooms|Doors|Seats|Cylinders|Rooms|Children|Pages|Floors|Gears|Beds, cells: whole 0 8, counts: "{c}", none: "have no {c}"}
  percent: {headers: Growth|Rate|Unemployment rate|Attendance rate|Humidity|Share|Progress|Interest rate|Turnout, cells: real 0 99 %}
  measurement: {headers: Wing length|Wing width|Stem length|Leaf width|Tail length|Depth|Diameter|Shell depth|Head width|Blood pressure|Heart rate|Glucose|BMI|Yield|Density|pH|Dose|Wind speed|Life expectancy|GDP per capita|Calories|Protein|Fat|Sugar|Sodium|Fibre|Miles per gallon|Acceleration|Voltage|Pressure|Emissions|Magnitude|Concentration|Years of experience|Crime rate|Literacy|Response time|Number of reviews, cells: real 1 240}
  year: {headers: Year|Model year|Season, cells: year, repeats: 1, words: year, ask: "what year is {x} from", is: "are from {v}|were {v}", high: newest|most recent|latest, low: oldest|earliest}
  founded: {headers: Founded|Built|Released|Published|Opened|Year built|Release year, cells: year, words: year, ask: "when was {x} {verb}|what year was {x} {verb}", verb: 1, high: newest|most recent|latest, low: oldest|earliest|first, more: newer, less: older}
  date: {headers: Date|Date|Order date|Created|Transaction date|Timestamp|Day, cells: date, words: date, ask: "when was {x}|what date was {x}|when was {x} made", verb: made|placed|recorded|dated|created|logged|issued, high: latest|most recent|last|newest, low: earliest|first|oldest}
  due: {headers: Due date|Due|Deadline, cells: date, words: due date|deadline, ask: "when is {x} due", verb: due}
  joined: {headers: Start date|Hired|Hire date|Joined|Date joined, cells: date, words: start date, ask: "when did {x} start|when did {x} join|when was {x} hired", verb: hired|taken on|recruited, does: joined|started, high: newest|most recently hired, low: longest serving|earliest hired, stays: 1}
# The first field names the rows, unless it is "-". A field may be listed twice. `who` marks rows that are people.
sheets:
  - {nouns: invoice|bill, fields: reference customer amount paid date due settled profit owner note}
  - {nouns: order|purchase, fields: reference customer amount progress sold quantity date method region country price}
  - {nouns: order|booking|payment, fields: serial customer amount progress date city method settled quantity}
  - {nouns: expense|transaction|payment, fields: "- date spending expense supplier method department settled note"}
  - {nouns: sale|transaction|deal, fields: "- date region seller sold revenue quantity profit price"}
  - {nouns: record|row|entry, fields: "- month region sold revenue quantity profit year"}
  - {nouns: employee|person|worker|staff member, who: 1, fields: person department salary job city joined age sex manner email phone owner profit}
  - {nouns: customer|member|user|client, who: 1, fields: person city age quality joined member outcome country email profit sex}
  - {nouns: student|pupil, who: 1, fields: person mark mark grade level age sex percent settled}
  - {nouns: patient|participant|respondent|person|passenger, who: 1, fields: "- age sex member outcome measurement measurement weight level region profit parts quality"}
  - {nouns: product|item, fields: product price range stock supplier reorder weight colour rating site}
  - {nouns: plant|part|tool|dish|item, fields: product price height supplier month colour weight measurement}
  - {nouns: project|task|job, fields: title owner progress budget actual due priority department percent hours}
  - {nouns: ticket|issue|request|incident, fields: reference priority progress owner date hours customer duration}
  - {nouns: film|movie|book|song|game, fields: title author genre founded rating duration revenue country price tally}
  - {nouns: car|vehicle|model, fields: model price year fuel power weight country parts measurement speed supplier}
  - {nouns: house|property|listing|flat|hotel, fields: place price city area parts parts fitted founded quality rating}
  - {nouns: country|state|city|county, fields: nation region population area percent measurement measurement temperature}
  - {nouns: company|account|supplier|shop, fields: company city revenue founded range profit owner tally country}
  - {nouns: day|reading|observation, fields: "- date rain upper lower sky measurement site"}
  - {nouns: day|measurement|record, fields: "- date temperature rain tally city percent measurement"}
  - {nouns: bird|tree|fish|sample|specimen|flower|animal|stone, fields: "- variety measurement measurement measurement site weight sex year grade quality"}
  - {nouns: trip|journey|flight|ride|delivery, fields: "- date distance price city method duration parts profit weekday colour"}
  - {nouns: meal|visit|booking|party, fields: "- amount profit sex member weekday parts method"}
  - {nouns: entry|shift|timesheet, fields: "- date seller hours customer department settled"}
  - {nouns: event|class|course|session, fields: title weekday owner city price tally duration date}
  - {nouns: record|row|observation, fields: "- year month country tally tally percent measurement population"}
  - {nouns: record|row, fields: "- year site ordinal revenue tally price percent"}
  - {nouns: record|row, fields: "- year city ordinal tally quantity measurement"}
  - {nouns: case|accident|victim|death|complaint|claim, fields: "- date age site sex region variety progress priority"}
  - {nouns: mountain|building|bridge|school|museum, fields: place height country founded area tally region}
  - {nouns: food|cereal|recipe|drink, fields: product measurement measurement measurement supplier rating range price}
# Questions that the table can't answer, for all that they share its words.
prose:
  - how do I (add|cancel|change|submit|create|approve|delete|request|return|book|report|update) (a|an|my|the) ({noun}|{c})
  - how (do I|can I|do you|should we) (calculate|work out|set|change|enter|reduce|check|claim|find out) the {c}
  - what is (the|our) ({c}|{noun}|{v}) (policy|procedure|process|rule)
  - what (is the policy|are the rules|does the handbook say|does the manual say|is the guidance) (on|about|for) ({nouns}|{c}|{v})
  - why (is|was) the {c} (of|for) {x} so (high|low)
  - why (did|does|do) ({x}|{v}|{nouns}) (change|fail|matter|take so long|go up)
  - what (does|do) ({c}|{v}) (mean|stand for|include|cover)
  - what is (a|an|meant by) ({c}|{noun})
  - (tell me about|describe|explain|what do you know about) ({x}|{v}|the {c})
  - how (many days|long|much time) do (I|we|{nouns}) have to (pay|return|report|submit|dispute|cancel) (a|an|the) {noun}
  - how many (days of leave|holidays|sick days|breaks|attempts|weeks of notice) (do|does|can) (I|{nouns}|a {noun}|new {nouns}) (get|take|have)
  - how (many|much) ({nouns}|{c}) (can|may|should|must) (I|we|one person) (claim|have|take|bring|submit|use)
  - what is the (maximum|minimum|highest) {c} (allowed|permitted|I can claim|we may accept|recommended|required by law)
  - who (approves|signs off|can change|should I ask about|do I contact about|must check|decides) ({nouns}|the {c}|{v} {nouns})
  - what (happens|should I do) (if|when) (a|an|my|the) ({noun}|{c}) is ({v}|wrong|late|lost|damaged|missing)
  - (can|may|should|must) (I|we|{nouns}) (change|get|claim|use|share|keep|bring|clean) ({x}|a {noun}|my {c}|the {c})
  - (when|where|how often|how) (should|must|can) ({nouns}|the {c}|{x}) be (sent|stored|reviewed|checked|cleaned|submitted|updated)
  - how (is|are) (the {c}|{nouns}) (calculated|measured|decided|collected|defined|chosen|taxed)
  - how (do I|do you|to) (install|use|clean|repair|reset|look after|contact|get to|set up) {x}
  - is ({x}|{v}|the {c}) (safe|allowed|covered by the warranty|refundable|negotiable|confidential|compulsory)
  - (what|which) (documents|forms|steps|tools|qualifications) (are needed|do I need) for ({x}|{v}|a {noun})
  - (do I need|is there) (a receipt|approval|a limit|a discount|a deadline|a form) for ({v}|{nouns}|{x})
  - what (causes|affects|explains|determines) (the {c}|high {c}|a change in {c})
  - (who wrote|summarise|what is the purpose of|what is the conclusion of) (this|the) (report|paper|document|study)
# Questions about the whole table that no program here answers.
beyond:
  - what is the (standard deviation|variance|90th percentile|interquartile range|geometric mean|moving average|growth rate) of (the|) {m} {f}
  - (what is the correlation|is there a relationship|what is the ratio) between {m} and {n}
  - (predict|forecast|estimate) (the|) {m} (for next year|next month|in future)
  - (is|has) (the|) {m} (going up|increased over time|trending down|changed much)
  - what is the (total|average|highest|sum of) {m} (times|multiplied by|divided by) {n}
  - which {noun} has the (highest|lowest|best) (ratio of {m} to {n}|{m} to {n} ratio|{m} relative to {n})
  - what is the (total|average|combined) {m} of the (top|bottom|first|last) (3|5|ten|three) {nouns}
  - which {g} (grew|increased|fell|improved|varied) the most
  - (how many|which) {g}s have (more than|at least|fewer than|only) (2|3|five|one) {nouns}
  - by what (percentage|factor) did (the|) {m} (rise|change|fall) {f}
  - (are there any|which are the|find the) (outliers|duplicates|anomalies) in {m}
