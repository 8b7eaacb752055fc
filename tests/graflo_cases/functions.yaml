# Each case gives its functions a range of values. A function that fails on one gives no property.
- case: Python's own
  vertices: &any [{name: A, identity: [n], properties: [p, q, s, t, u, w, x, y]}]
  resources:
    - name: r
      pipeline:
        - call: {module: builtins, foo: int, input: v, output: p}
        - call: {module: builtins, foo: float, input: v, output: q}
        - call: {module: builtins, foo: str, input: v, output: s}
        - call: {module: builtins, foo: bool, input: v, output: t}
        - vertex: A
  records:
    r:
      - {n: 1, v: " 07 "}
      - {n: 2, v: "-7.5"}
      - {n: 3, v: "+1_000"}
      - {n: 4, v: "1e3"}
      - {n: 5, v: ".5"}
      - {n: 6, v: "0x10"}
      - {n: 7, v: "false"}
      - {n: 8, v: ""}
      - {n: 9, v: 0}
      - {n: 10, v: -7.9}
      - {n: 11, v: 2.0}
      - {n: 12, v: 1.0e+16}
      - {n: 13, v: 1.0e-5}
      - {n: 14, v: true}
      - {n: 15, v: "٣"}
      - {n: 16, v: [1, x]}
      - {n: 17, v: []}
      - {n: 18, v: {a: [null, false, 2.0], "it's": "\"'\\\n\u00a0é"}}
      - {n: 19, v: "1__0"}

- case: numbers
  vertices: *any
  resources:
    - name: r
      pipeline:
        - call: {module: &util graflo.util.transform, foo: try_int, input: v, output: p}
        - call: {module: *util, foo: round_str, input: v, output: q}
        - call: {module: *util, foo: round_str, params: {ndigits: 2}, input: v, output: s}
        - call: {module: *util, foo: round_str, params: {ndigits: -1}, input: v, output: t}
        - call: {module: *util, foo: round_str, params: {ndigits: 0}, input: v, output: u}
        - vertex: A
  records:
    r:
      - {n: 1, v: " 07 "}
      - {n: 2, v: "7.5"}
      - {n: 3, v: "2.5"}
      - {n: 4, v: "2.675"}
      - {n: 5, v: "-7.4"}
      - {n: 6, v: "25"}
      - {n: 7, v: n/a}
      - {n: 8, v: ""}
      - {n: 9, v: 7.5}
      - {n: 10, v: 35}
      - {n: 11, v: true}

- case: splits and affixes
  vertices: *any
  resources:
    - name: r
      pipeline:
        - call: {module: *util, foo: split_keep_part, input: v, output: p}
        - call: {module: *util, foo: split_keep_part, params: {keep: [0, -1]}, input: v, output: q}
        - call: {module: *util, foo: split_keep_part, params: {sep: "--", keep: 1}, input: v, output: s}
        - call: {module: *util, foo: remove_prefix, params: {prefix: x-}, input: v, output: t}
        - call: {module: *util, foo: remove_suffix, params: {suffix: /}, input: v, output: u}
        - vertex: A
  records:
    r:
      - {n: 1, v: a/b/c}
      - {n: 2, v: x-x-a//}
      - {n: 3, v: a--b---c}
      - {n: 4, v: /a}
      - {n: 5, v: x-}
      - {n: 6, v: plain}
      - {n: 7, v: ""}
      - {n: 8, v: " "}
      - {n: 9, v: 7}
      - {n: 10, v: 2.5}
      - {n: 11, v: true}

- case: letter case
  vertices: *any
  resources:
    - name: r
      pipeline:
        - call: {module: *util, foo: camel_to_snake, input: v, output: p}
        - call: {module: *util, foo: snake_to_camel, input: v, output: q}
        - call: {module: *util, foo: snake_to_camel, params: {upper_first: true}, input: v, output: s}
        - vertex: A
  records:
    r:
      - {n: 1, v: dueDate}
      - {n: 2, v: XMLFile2Text}
      - {n: 3, v: _low_ID}
      - {n: 4, v: a__b_}
      - {n: 5, v: __}
      - {n: 6, v: already_Snake}
      - {n: 7, v: two Words-here}
      - {n: 8, v: ÉtéÀParis}
      - {n: 9, v: x_2nd_éa}
      - {n: 10, v: aB}
      - {n: 11, v: ABs}
      - {n: 12, v: ""}
      - {n: 13, v: " "}
      - {n: 14, v: 7}
      - {n: 15, v: 2.5}
      - {n: 16, v: true}

- case: names
  vertices: *any
  resources:
    - name: r
      pipeline:
        - call: {module: *util, foo: standardize, input: v, output: p}
        - call: {module: *util, foo: cast_ibes_analyst, input: v, output: [q, s]}
        - vertex: A
  records:
    r:
      - {n: 1, v: "Le Guin, U. K."}
      - {n: 2, v: U. K. Le Guin}
      - {n: 3, v: "Roe,Jane"}
      - {n: 4, v: "a, b c, d e"}
      - {n: 5, v: ROE JANE}
      - {n: 6, v: ROE  JANE X}
      - {n: 7, v: " ROE"}
      - {n: 8, v: /ROE/JANE}
      - {n: 9, v: ROE/JANE}
      - {n: 10, v: ROE/}
      - {n: 11, v: /ROE}
      - {n: 12, v: ROE / JANE}
      - {n: 13, v: "ROE\tÉ"}
      - {n: 14, v: ROE}
      - {n: 15, v: /}
      - {n: 16, v: ""}
      - {n: 17, v: " "}
      - {n: 18, v: 7}
      - {n: 19, v: 2.5}
      - {n: 20, v: true}

- case: dates
  vertices: *any
  resources:
    - name: r
      pipeline:
        - call: {module: *util, foo: parse_date_standard, input: v, output: [p, q, s]}
        - call: {module: *util, foo: parse_date_conf, input: v, output: [t, u, w]}
        - call: {module: *util, foo: parse_date_standard_to_epoch, input: v, output: x}
        - call: {module: *util, foo: parse_date_yahoo, input: v, output: y}
        - vertex: A
  records:
    r:
      - {n: 1, v: "2026-01-08"}
      - {n: 2, v: "2026-1-8"}
      - {n: 3, v: "1969-12-31"}
      - {n: 4, v: "2026-02-30"}
      - {n: 5, v: "2026-01-08T06:00"}
      - {n: 6, v: " 2026-01-08"}
      - {n: 7, v: "26-01-08"}
      - {n: 8, v: "20260108"}
      - {n: 9, v: "2026118"}
      - {n: 10, v: "202618"}
      - {n: 11, v: 20260108}
      - {n: 12, v: ""}
      - {n: 13, v: " "}
      - {n: 14, v: 7}
      - {n: 15, v: 2.5}
      - {n: 16, v: true}

- case: years of citations
  vertices: *any
  resources:
    - name: r
      pipeline:
        - call: {module: *util, foo: parse_date_reference, input: v, output: p}
        - vertex: A
  records:
    r:
      - {n: 1, v: "1999, May 3rd"}
      - {n: 2, v: "1999, May 23"}
      - {n: 3, v: "1999, May"}
      - {n: 4, v: "1999, Sep"}
      - {n: 5, v: "1999, Sep 1st"}
      - {n: 6, v: "1999, september 12th"}
      - {n: 7, v: "1999, February 30th"}
      - {n: 8, v: "1999-05"}
      - {n: 9, v: "1999-05-03"}
      - {n: 10, v: "1999-2001"}
      - {n: 11, v: "1999"}
      - {n: 12, v: "1999a"}
      - {n: 13, v: "1999, Spring"}
      - {n: 14, v: "99"}
      - {n: 15, v: n.d.}
      - {n: 16, v: May 1999}
      - {n: 17, v: ""}
      - {n: 18, v: " "}
      - {n: 19, v: 7}
      - {n: 20, v: 2.5}
      - {n: 21, v: true}
      - {n: 22, v: "1999, Septembre 1st x"}
      - {n: 23, v: "1999, Feb 29"}
      - {n: 24, v: "1999, May 3-5"}
      - {n: 25, v: "1999, Jun-Jul"}
      - {n: 26, v: "0000"}
      - {n: 27, v: "1999,  May"}

- case: keys
  vertices: *any
  resources:
    - name: r
      pipeline:
        - call: {module: *util, foo: normalized_key, input: v, output: p}
        - call: {module: *util, foo: normalized_key, params: {strip_prefix: ID-, casefold: false, strip_chars: " #"}, input: v, output: q}
        - call: {module: *util, foo: affix_gated_key, params: {prefix: ID-}, input: v, output: s}
        - call: {module: *util, foo: affix_gated_key, params: {prefix: I, suffix: "#", casefold: false, strip_chars: " "}, input: v, output: t}
        - call: {module: *util, foo: tagged_key, params: {tag: crm}, input: v, output: u}
        - call: {module: *util, foo: tagged_key, params: {tag: crm, sep: /}, input: v, output: w}
        - call: {module: *util, foo: normalize_label, input: v, output: x}
        - vertex: A
  records:
    r:
      - {n: 1, v: " ID-Ab "}
      - {n: 2, v: "#ID- Ab#"}
      - {n: 3, v: "ID-Ab#"}
      - {n: 4, v: id-ab}
      - {n: 5, v: ID-}
      - {n: 6, v: "I#"}
      - {n: 7, v: Straße}
      - {n: 8, v: "Big_Co., Ltd"}
      - {n: 9, v: "ﬁ２ Ⅳ é"}
      - {n: 10, v: "e\u0301İ"}
      - {n: 11, v: "--"}
      - {n: 12, v: ""}
      - {n: 13, v: " "}
      - {n: 14, v: 7}
      - {n: 15, v: 2.5}
      - {n: 16, v: true}

- case: two arguments
  vertices: *any
  resources:
    - name: r
      pipeline:
        - call: {module: *util, foo: parse_date_ibes, input: [a, b], output: p}
        - call: {module: *util, foo: gated_normalized_key, params: {prefix: "20"}, input: [a, b], output: q}
        - call:
            module: *util
            foo: gated_normalized_key
            params: {prefix: "", strip_prefix: x, casefold: false, strip_chars: "_"}
            input: [a, b]
            output: s
        - vertex: A
  records:
    r:
      - {n: 1, a: 20260108, b: "6:00:00"}
      - {n: 2, a: "20260108", b: _xAb_}
      - {n: 3, a: "19991231", b: 5}
      - {n: 4, a: " 20", b: Ab}
      - {n: 5, a: "2026-01-08", b: ""}
      - {n: 6, a: 202601081, b: x}

- case: columns from a list in text
  vertices: *any
  resources:
    - name: r
      pipeline:
        - call: {module: *util, foo: parse_multi_item, params: {mapper: {k: p}, direct: [q]}, input: v, output: s}
        - {vertex: A, from: {p: s.p, q: s.q.0, t: s.q.1, s: nothing}}
  records:
    r:
      - {n: 1, v: "['k:1,q:a', 'k:2']"}
      - {n: 2, v: "[k:1,q:a]"}
      - {n: 3, v: "['k: 1, q: a b', 'q:c,k:2']"}
      - {n: 4, v: "k:1,q:a"}
      - {n: 5, v: "[]"}
      - {n: 6, v: "[k:1,q:a][k:2,q:b]"}
      - {n: 7, v: "[k:1,q:a,k:2]"}

- case: lists of objects
  vertices: *any
  resources:
    - name: r
      pipeline:
        - call: {module: *util, foo: pick_unique_dict, input: v, output: [one, two]}
        - call: {module: *util, foo: clear_first_level_nones, params: {keys_keep_nones: [b]}, input: v, output: [first, second]}
        - {vertex: A, from: {p: one.a, q: two.a, s: first.a, t: first.b, u: second.a, w: second.b}}
  records:
    r:
      - {n: 1, v: [{a: 1, b: 2}, {b: 2, a: 1}, {a: 3}]}
      - {n: 2, v: [{a: 0, b: 0}, {a: "", b: ""}]}
      - {n: 3, v: [{a: 1}, {a: 1.0}, {a: true}, {a: "1"}]}
      - {n: 4, v: [{a: [1]}, {a: [1]}, {a: [2]}]}
