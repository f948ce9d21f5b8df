"""For each function, a query in HiveQL and its twin for DuckDB. Each gives one value."""

from __future__ import annotations

# The name, Hive's type, and the value in DuckDB's terms: `i` is the row's number and `r` is random.
COLUMNS = [
    ("i", "bigint", "i"),
    ("n", "int", "(r % 1000000)::int"),
    ("g", "int", "(r % 1009)::int"),
    ("x", "double", "(1 + r % 10000019) / 1000"),
    ("m", "decimal(12,2)", "((r % 10000019) / 100)::decimal(12,2)"),
    ("d", "date", "date '1990-01-01' + (r % 20011)::int"),
    ("w", "string", "'c' || r % 1000003"),
    ("s", "string", "' Item ' || r % 100003 || ',of,Shop-' || r % 997 || ' '"),
    ("ts", "string", "(timestamp '2020-01-01' + to_seconds(r % 100000007))::varchar"),
    ("j", "string", """'{"v":' || r % 999983 || ',"os":"ios","u":{"id":"' || r % 1009 || '"}}'"""),
    ("url", "string", "'https://h' || r % 1009 || '.example.com/p/' || r % 100003 || '?a=1&q=' || r % 997"),
]

# Hive's expression, then DuckDB's if it differs.
SCALARS = {
    "length": ["length(s)"],
    "substr": ["substr(s, 3, 14)"],
    "substring_index": ["substring_index(s, ',', 1)", "split_part(s, ',', 1)"],
    "trim": ["trim(s)"],
    "ascii": ["ascii(w)"],
    "concat": ["concat(w, '-', s)"],
    "concat_ws": ["concat_ws('-', w, s)"],
    "repeat": ["repeat(w, 3)"],
    "lpad": ["lpad(w, 16, '0')"],
    "instr": ["instr(s, 'Shop')"],
    "upper": ["upper(s)"],
    "lower": ["lower(s)"],
    "replace": ["replace(s, ',', '--')"],
    "translate": ["translate(s, 'o,', 'a')"],
    "reverse": ["reverse(s)"],
    "levenshtein": ["levenshtein(w, 'c123456')"],
    "like": ["s like '%Shop-1%'"],
    "like_blank": ["s like '%Shop-1_ '"],
    "rlike": ["s rlike '[0-9]+,of'", "regexp_matches(s, '[0-9]+,of')"],
    "regexp_extract": ["regexp_extract(s, 'Shop-([0-9]+)', 1)"],
    "regexp_replace": ["regexp_replace(s, '[0-9]+', '#')", "regexp_replace(s, '[0-9]+', '#', 'g')"],
    "split": ["split(s, ',')[2]", "split(s, ',')[3]"],
    "get_json_object": ["get_json_object(j, '$.u.id')", "json_extract_string(j, '$.u.id')"],
    "parse_url": ["parse_url(url, 'HOST')", "regexp_extract(url, '//([^/]+)', 1)"],
    "md5": ["md5(s)"],
    "sha1": ["sha1(s)"],
    "sha2": ["sha2(s, 256)", "sha256(s)"],
    "hex": ["hex(s)"],
    "base64": ["base64(binary(s))", "base64(encode(s))"],
    "printf": ["printf('%08d %s', n, w)"],
    "format_number": ["format_number(x, 3)", "format('{:,.3f}', x)"],
    "round": ["round(x, 1)"],
    "floor": ["floor(x)"],
    "sqrt": ["sqrt(x)"],
    "ln": ["ln(x)"],
    "pow": ["pow(x, 1.5)"],
    "abs": ["abs(n - 500000)"],
    "divide": ["n / x"],
    "modulo": ["n % 7"],
    "decimal": ["m * m + m"],
    "greatest": ["greatest(n, g)"],
    "if": ["if(n > 500000, w, s)"],
    "cast_string": ["cast(n as string)"],
    "cast_timestamp": ["cast(ts as timestamp)"],
    "year": ["year(d)"],
    "date_add": ["date_add(d, g)", "d + g"],
    "datediff": ["datediff(ts, d)", "ts::timestamp::date - d"],
    "date_format": ["date_format(d, 'yyyyMMdd')", "strftime(d, '%Y%m%d')"],
    "unix_timestamp": ["unix_timestamp(ts)", "epoch(ts::timestamp)"],
    "from_unixtime": ["from_unixtime(i * 1000)", "strftime(make_timestamp(i * 1000000000), '%Y-%m-%d %H:%M:%S')"],
    "last_day": ["last_day(d)", "last_day(d)::varchar"],
}

AGGREGATES = {
    "sum": ["sum(x)"],
    "avg": ["avg(n)"],
    "sum_decimal": ["sum(m)"],
    "max": ["max(x)"],
    "max_string": ["max(w)"],
    "max_struct": ["max(struct(x, i)).col2", "max({'x': x, 'i': i}).i"],
    "count_distinct": ["count(distinct w)"],
    "stddev": ["stddev_pop(x)"],
    "corr": ["corr(x, n)"],
    "percentile": ["percentile(n, 0.9)", "quantile_cont(n, 0.9)"],
    "collect_list": ["size(collect_list(w))", "len(list(w))"],
    "collect_set": ["size(collect_set(w))", "len(list(distinct w))"],
}

WINDOWS = {
    "row_number": "row_number() over (partition by g order by i)",
    "rank": "rank() over (partition by g order by n)",
    "lag": "lag(n, 2, 0) over (partition by g order by i)",
    "first_value": "first_value(n) over (partition by g order by i)",
    "running_sum": "sum(n) over (partition by g order by i)",
    "moving_avg": "avg(x) over (partition by g order by i rows 50 preceding)",
    "moving_max": "max(n) over (partition by g order by i range 50000 preceding)",
}


def in_query(template: str, expressions: list[str]) -> tuple[str, str]:
    return template.format(expressions[0]), template.format(expressions[-1])


TWINS = {
    **{name: in_query("select max({}) from t", pair) for name, pair in SCALARS.items()},
    **{name: in_query("select max(v) from (select {} v from t group by g) a", pair) for name, pair in AGGREGATES.items()},
    **{name: in_query("select sum(v) from (select {} v from t) a", [call]) for name, call in WINDOWS.items()},
    "explode": (
        "select max(v) from t lateral view explode(split(s, ',')) e as v",
        "select max(v) from (select unnest(split(s, ',')) v from t)",
    ),
    "json_tuple": (
        "select max(concat(a, b, c)) from t lateral view json_tuple(j, 'v', 'os', 'u') e as a, b, c",
        "select max(p[1] || p[2] || p[3]) from (select json_extract_string(j, ['v', 'os', 'u']) p from t)",
    ),
}
