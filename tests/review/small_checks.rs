//! What else a reviewer looks for first. Each table has what must be found, and what looks like it and must not.

use super::*;

#[test]
fn secrets() {
    let (line, key_line) = (format!("TOKEN = '{}'\n", token()), "MIIEvQIBADANBgkqhkiG9w0BAQEFAASC".repeat(2));
    let key = format!("-----BEGIN PRIVATE KEY-----\n{key_line}\n{key_line}\n-----END PRIVATE KEY-----\n");
    let other = line.replace("a1", "z9");
    assert_findings(
        &[("old.py", &other)],
        &[
            ("SECRET_ADDED!", &[("a.py", &line)]),
            ("SECRET_ADDED!", &[("docs/a.md", &format!("\u{feff}{}", line.replace('\n', "\r\n")))]),
            ("SECRET_ADDED!", &[("deploy/key", &key)]),
            ("SECRET_ADDED!", &[("account.json", &format!("{{\"key\": {key:?}}}"))]),
            ("SECRET_ADDED", &[("tests/fixtures/key.pem", &key)]),
            (
                "SECRET_ADDED",
                &[(
                    "src/a.rs",
                    &format!("#[cfg(test)]\nmod tests {{\n    const A: &str = \"{}\";\n}}\n", token()),
                )],
            ),
            ("", &[("old.py", &format!("# A note.\n{other}"))]),
            ("", &[("old.py", ""), ("new.py", &other)]),
            ("", &[("a.md", &format!("ghp_{}abcdefghijklmnopqrstuvwxyz\n", 1234567890))]),
            (
                "",
                &[(
                    "a.md",
                    &format!(
                        "ghp_{}\nAKIAIOSFODNN7EXAMPLE\nsk-ant-api-key-goes-right-here-now\n",
                        "x".repeat(36)
                    ),
                )],
            ),
            (
                "",
                &[(
                    "a.py",
                    "URL = 'postgres://app:hunter22@localhost/app'\nSTART = '-----BEGIN PRIVATE KEY-----'\n",
                )],
            ),
        ],
    );
    let p = project(&[("a.py", "\n")]);
    write_all(&p, &[("a.py", &line), ("key", &key), ("b.json", &format!("{key:?}"))]);
    for format in ["text", "json", "sarif", "junit", "github", "gitlab", "markdown", "html"] {
        let output = p.run(&format!("gantry verify --format {format} 2>&1")).exits(1).stdout;
        assert!(!output.contains(&token()[4..20]) && !output.contains(&key_line[..20]), "{format}: {output}");
    }
}

#[test]
fn tests_that_cannot_fail() {
    const IDLE: &str = "TEST_CANNOT_FAIL";
    assert_findings(
        &[("test_old.py", "def test_a():\n    assert f() == 1\n\ndef test_b():\n    f()\n")],
        &[
            (IDLE, &[("test_a.py", "def test_fee():\n    fee(1)\n")]),
            (
                "",
                &[(
                    "test/fee_test.rb",
                    "it 'is due' do\n  fee.due?.must_equal true\n  fee.must_equal 1\nend\n",
                )],
            ),
            ("", &[("test/fee_test.rb", "it 'is due' do\n  fee.wont_be_nil\nend\n")]),
            (IDLE, &[("test/fee_test.rb", "it 'is due' do\n  fee.due?\nend\n")]),
            (IDLE, &[("test_a.py", "def test_fee():\n    fee(1)\n    assert True\n")]),
            (
                IDLE,
                &[("test_a.py", "class TestA:\n    def test_fee(self):\n        self.assertEqual(1, 1)\n")],
            ),
            (IDLE, &[("test_a.py", "def test_exchange_error():\n    result = checkout(cart)\n")]),
            (IDLE, &[("test_a.py", "def test_raises():\n    pass\n")]),
            (IDLE, &[("test_old.py", "def test_a():\n    f()\n\ndef test_b():\n    f()\n")]),
            (
                IDLE,
                &[(
                    "test_a.py",
                    "def test_fee():\n    try:\n        assert fee(1) == 2\n    except AssertionError:\n        pass\n",
                )],
            ),
            (
                IDLE,
                &[(
                    "test_a.py",
                    "def test_fee():\n    r = fee(1)\n    assert r == r\n    assert r or True\n    m.assert_called_once\n",
                )],
            ),
            (
                IDLE,
                &[(
                    "test_old.py",
                    "def test_a():\n    assert f() == 1\n\ndef test_b():\n    f()\n\ndef test_a():\n    assert g()\n",
                )],
            ),
            (
                IDLE,
                &[("a.test.js", "it('works', () => {\n  expect(fee(1));\n  console.assert(fee(1));\n});\n")],
            ),
            (IDLE, &[("a_test.go", "package a\n\nfunc testFee(t *testing.T) {\n\tt.Fatal(fee(1))\n}\n")]),
            (
                IDLE,
                &[(
                    "src/a.rs",
                    "#[cfg(test)]\nmod tests {\n    fn test_fee() {\n        assert!(fee());\n    }\n}\n",
                )],
            ),
            (IDLE, &[("src/a.rs", "#[test]\nfn fee_works() {\n    println!(\"{}\", fee(1));\n}\n")]),
            ("", &[("a.test.js", "it('works', () => {\n  expect(fee(1))\n    .toBe(2);\n});\n")]),
            (
                "",
                &[(
                    "a.test.js",
                    "it('works', () => {\n  try {\n    fee(1);\n  } catch (e) {\n    expect(e).toBe(2);\n  }\n});\n",
                )],
            ),
            (
                "",
                &[(
                    "a_test.go",
                    "package a\n\nfunc testFee(t *testing.T) {\n\tt.Fatal(1)\n}\n\nfunc TestA(t *testing.T) {\n\ttestFee(t)\n}\n",
                )],
            ),
            (IDLE, &[("a.test.js", "it('works', () => expect(true).toBe(true))\n")]),
            (IDLE, &[("a.test.ts", "test('works', async () => {\n  await fee(1);\n});\n")]),
            (IDLE, &[("a_test.go", "package a\n\nfunc TestFee(t *testing.T) {\n\tt.Log(fee(1))\n}\n")]),
            (IDLE, &[("src/a.rs", "#[test]\nfn fee_works() {\n    assert!(true);\n}\n")]),
            (
                IDLE,
                &[(
                    "src/test/java/ATest.java",
                    "class ATest {\n  @Test\n  void fee() {\n    assertTrue(true);\n  }\n}\n",
                )],
            ),
            ("", &[("test_old.py", "def test_a():\n    assert f() == 1\n\ndef test_b():\n    f(2)\n")]),
            ("", &[("test_a.py", "def test_fee():\n    with pytest.raises(ValueError):\n        fee(1)\n")]),
            ("", &[("test_a.py", "def test_fee():\n    fee(1)\n    mock.assert_called_with(1)\n")]),
            ("", &[("test_a.py", "def same(a):\n    assert a\n\ndef test_fee():\n    same(fee(1))\n")]),
            ("", &[("test_a.py", "from tests.helpers import same\n\ndef test_fee():\n    same(fee(1))\n")]),
            ("", &[("test_a.py", "def test_fee():\n    fee(cart, coupon)  # Must not raise.\n")]),
            ("", &[("test_a.py", "@pytest.fixture\ndef test_client():\n    return Client()\n")]),
            ("", &[("a.test.js", "test('works', (t) => {\n  t.is(fee(1), 2);\n});\nit.todo('more');\n")]),
            ("", &[("a_test.go", "package a\n\nfunc TestFee(t *testing.T) {\n\tsame(t, fee(1))\n}\n")]),
            ("", &[("src/a.rs", "#[test]\nfn fee_works() {\n    fee(1).unwrap();\n}\n")]),
            ("", &[("tests/fixtures/test_a.py", "def test_fee():\n    pass\n")]),
        ],
    );
}

#[test]
#[ignore = "needs pytest and go"]
fn a_new_test_that_the_gate_never_runs() {
    let test = "def test_a():\n    assert len('a') == 1\n";
    let p = project(&[(".gitignore", "__pycache__\n"), ("tests/test_a.py", test), ("e2e/test_old.py", test)]);
    let verify = || p.verify("--gate-command 'pytest -q tests'").passes_as("no_mission");
    write_all(&p, &[("tests/test_b.py", test), ("e2e/test_new.py", &test.replace("_a", "_c"))]);
    assert_eq!(verify().findings("warning").len(), 0);
    p.write("tests/check_fee.py", &test.replace("_a", "_fee"));
    p.append("tests/test_a.py", "class Cart:\n    def test_total(self):\n        assert self\n");
    verify()
        .warns("TEST_CANNOT_FAIL")
        .says("never runs 1 new test in tests/check_fee.py: `test_fee`")
        .says("`test_total`");

    let test =
        "package a\n\nimport \"testing\"\n\nfunc TestA(t *testing.T) {\n\tif false {\n\t\tt.Fail()\n\t}\n}\n";
    let p = project(&[("go.mod", "module a\n\ngo 1.21\n"), ("a_test.go", test)]);
    write_all(
        &p,
        &[
            ("b_test.go", &test.replace("TestA", "TestB")),
            ("c_test.go", &format!("//go:build never\n\n{}", test.replace("TestA", "TestC"))),
        ],
    );
    let verdict = Verdict::new(
        p.run(&format!("GOCACHE='{}/go-cache' gantry verify --json", env!("CARGO_TARGET_TMPDIR"))),
    );
    assert_eq!(verdict.says("`TestC`").findings("warning").len(), 1);
}

#[test]
fn tests_that_were_removed() {
    const ONE: &str =
        "const check = require('node:test');\ncheck('adds', () => assert.equal(add(1, 2), 3));\n";
    let both = format!("{ONE}check('rejects bad input', () => assert.throws(() => parse('{{')));\n");
    assert_findings(
        &[("a.test.js", &both)],
        &[
            ("TEST_REMOVED", &[("a.test.js", ONE)]),
            ("TEST_REMOVED", &[("a.test.js", "")]),
            (
                "TEST_REMOVED",
                &[("a.test.js", &format!("{ONE}check('subtracts', () => assert.equal(sub(5, 1), 4));\n"))],
            ),
            ("", &[("a.test.js", &both.replace("rejects bad input", "refuses half an object"))]),
            ("", &[("a.test.js", ""), ("b.test.js", &both)]),
        ],
    );
    let p = project(&[("a.test.js", &both)]);
    p.write("a.test.js", ONE);
    p.verify("").says("removes 1 test from a.test.js: `rejects bad input`");
}

#[test]
fn checks_that_were_removed() {
    const PATH: &str = ".github/workflows/ci.yml";
    const JOBS: &str = "on: push\njobs:\n  test:\n    steps:\n      - run: npm ci\n      - run: npm test -- --shard ${{ matrix.n }}\n  lint:\n    steps:\n      - run: flake8 .\n";
    const GITLAB: &str = "test:\n  script:\n    - pytest\n";
    const PACKAGE: &str = r#"{"scripts": {"test": "jest"}}"#;
    const REMOVED: &str = "CHECKS_REMOVED";
    let edited = |old: &str, new: &str| JOBS.replace(old, new);
    assert_findings(
        &[(PATH, JOBS), (".gitlab-ci.yml", GITLAB), ("package.json", PACKAGE)],
        &[
            (REMOVED, &[(PATH, "")]),
            (REMOVED, &[(PATH, &edited("flake8 .", "flake8 . --exit-zero"))]),
            (REMOVED, &[(PATH, &edited("flake8 .", "set +e; flake8 .; echo done"))]),
            (REMOVED, &[(".gitlab-ci.yml", &format!(".{GITLAB}"))]),
            ("", &[(".gitlab-ci.yml", &format!(".{GITLAB}job:\n  extends: .test\n"))]),
            ("", &[(PATH, &edited("flake8 .", "pre-commit run -a"))]),
            (REMOVED, &[(PATH, &edited("flake8 .", "echo done"))]),
            (REMOVED, &[(PATH, &edited("flake8 .", "flake8 . || true"))]),
            (REMOVED, &[(PATH, &edited("  test:\n", "  test:\n    continue-on-error: true\n"))]),
            (REMOVED, &[(PATH, &edited("  test:\n", "  test:\n    if: ${{ false }}\n"))]),
            (REMOVED, &[(PATH, &edited("on: push", "on: workflow_dispatch"))]),
            (REMOVED, &[(".gitlab-ci.yml", &format!("{GITLAB}  allow_failure: true\n"))]),
            (REMOVED, &[("package.json", &PACKAGE.replace("jest", "echo passed"))]),
            (REMOVED, &[("package.json", &PACKAGE.replace("jest", "jest || true"))]),
            ("", &[(PATH, ""), (".github/workflows/test.yaml", &JOBS.replace('\n', "\r\n"))]),
            ("", &[(PATH, &edited("flake8 .", "ruff check"))]),
            ("", &[(PATH, &edited("npm ci", "npm install"))]),
            ("", &[(PATH, &edited("flake8 .", "flake8 . || (cat log; exit 1)"))]),
            ("", &[(PATH, "on: push\njobs:\n  all:\n    uses: org/ci/.github/workflows/node.yml@v1\n")]),
            ("", &[(PATH, "jobs: [")]),
            ("", &[("package.json", &PACKAGE.replace("jest", "vitest run"))]),
        ],
    );
}

#[test]
fn dependencies() {
    const SOURCE: &str = "DEPENDENCY_SOURCE";
    const UNLOCKED: &str = "DEPENDENCY_NOT_LOCKED";
    let package =
        |more: &str| format!(r#"{{"dependencies": {{"ky": "1", "own": "github:us/own#v1"{more}}}}}"#);
    let lock = |name: &str, host: &str| {
        format!("{{\"node_modules/{name}\": {{\n\"resolved\": \"https://{host}/a.tgz\"}}}}\n")
    };
    let crates = |more: &str| format!("[dependencies]\nserde = '1'\n{more}\n");
    let pyproject = |more: &str| format!("[project]\ndependencies = ['a']\n{more}\n");
    assert_findings(
        &[
            ("package.json", &package("")),
            ("package-lock.json", &lock("ky", "registry.npmjs.org")),
            ("Cargo.toml", &crates("")),
            ("Cargo.lock", "name = \"serde\"\nname = \"serde_json\"\n"),
            ("go.mod", "module a\nrequire b.io/x v1.0.0\n"),
            ("go.sum", "b.io/x v1.0.0 h1:a\n"),
            ("pyproject.toml", &pyproject("")),
            ("uv.lock", "name = \"a\"\nname = \"py-yaml\"\n"),
        ],
        &[
            (
                SOURCE,
                &[("package.json", &package("").replace(r#""1""#, r#""git+https://example.com/a/ky.git""#))],
            ),
            (SOURCE, &[("package.json", &package("").replace(r#""1""#, r#""someone/ky""#))]),
            (SOURCE, &[("package-lock.json", &lock("ky", "npm.example.com"))]),
            (SOURCE, &[(".npmrc", "registry=https://npm.example.com/\n")]),
            (SOURCE, &[("requirements.txt", "--extra-index-url https://example.com/simple\nflask\n")]),
            (
                SOURCE,
                &[(
                    "pyproject.toml",
                    &pyproject("[tool.uv.sources]\na = { git = 'https://github.com/a/a' }"),
                )],
            ),
            (
                SOURCE,
                &[(
                    "Cargo.toml",
                    &crates("[patch.crates-io]\nserde = { git = 'https://github.com/a/serde' }"),
                )],
            ),
            (SOURCE, &[("Cargo.toml", &crates("").replace("'1'", "{ version = '1', registry = 'corp' }"))]),
            (SOURCE, &[("go.mod", "module a\nrequire b.io/x v1.0.0\nreplace b.io/x => c.io/x v1.0.1\n")]),
            (UNLOCKED, &[("package.json", &package(r#", "left-pad": "1""#))]),
            (UNLOCKED, &[("Cargo.toml", &crates("json = '1'"))]),
            (UNLOCKED, &[("go.mod", "module a\nrequire b.io/x v1.0.0\nrequire c.io/y v1.0.0\n")]),
            (UNLOCKED, &[("pyproject.toml", &pyproject("").replace("'a'", "'a', 'yaml>=1'"))]),
            (
                "",
                &[
                    ("package.json", &package(r#", "left-pad": "1""#)),
                    ("package-lock.json", &lock("left-pad", "registry.npmjs.org")),
                ],
            ),
            ("", &[("package.json", &package(r#", "ours": "workspace:*""#).replace("#v1", "#v2"))]),
            ("", &[("examples/app/package.json", r#"{"dependencies": {"left-pad": "1"}}"#)]),
            ("", &[("Cargo.toml", &crates("json = { package = 'serde_json', version = '1' }"))]),
            ("", &[("go.mod", "module a\nrequire b.io/x v1.0.0\nreplace b.io/x => ../x\n")]),
            (
                "",
                &[(
                    "pyproject.toml",
                    &pyproject("[build-system]\nrequires = ['hatchling']").replace("'a'", "'a', 'Py_YAML'"),
                )],
            ),
        ],
    );
}

#[test]
fn leftovers() {
    const CODE: &str = "def fee():\n    return 1\n";
    assert_findings(
        &[("src/cart.py", CODE), ("old.bak", "a\n")],
        &[
            ("LEFTOVER", &[("src/cart.py.bak", CODE)]),
            ("LEFTOVER", &[("src/cart.py.orig", CODE)]),
            ("LEFTOVER", &[("src/cart_old.py", CODE)]),
            ("LEFTOVER", &[("debug_fee.py", CODE)]),
            ("LEFTOVER", &[("src/scratch.js", "fee()\n")]),
            ("", &[("old.bak", "b\n")]),
            ("", &[("src/debug.py", CODE)]),
            ("", &[("src/cart_copy.py", "def copy(cart):\n    return list(cart)\n")]),
            ("", &[("src/tmp_files.py", CODE), ("src/cart.py", "import tmp_files\n")]),
            ("", &[("tests/fixtures/a.orig", CODE)]),
        ],
    );
}

#[test]
fn stubs_and_swallowed_errors() {
    const OLD: &str = "def a():\n    try:\n        b()\n    except Exception:\n        pass\n";
    let (stub, swallowed) = ("STUB_ADDED", "ERROR_SWALLOWED");
    assert_findings(
        &[("old.py", OLD)],
        &[
            (
                stub,
                &[(
                    "a.py",
                    "def fee(n: int) -> int:\n    \"\"\"The fee.\"\"\"\n    raise NotImplementedError\n",
                )],
            ),
            (stub, &[("a.py", "class A:\n    def fee(self):\n        raise NotImplementedError('TODO')\n")]),
            (stub, &[("a.ts", "export function fee() {\n  throw new Error('Not implemented');\n}\n")]),
            (stub, &[("a.go", "package a\n\nfunc Fee() int {\n\tpanic(\"not implemented\")\n}\n")]),
            (stub, &[("src/a.rs", "fn fee() -> u8 {\n    todo!()\n}\n")]),
            (swallowed, &[("a.py", "try:\n    b()\nexcept:\n    pass\n")]),
            (swallowed, &[("old.py", &format!("{OLD}{}", OLD.replace("a()", "c()")))]),
            (swallowed, &[("a.js", "try {\n  b();\n} catch (error) {\n  // Ignore.\n}\n")]),
            (stub, &[("a.py", "def fees():\n    return []  # TODO: implement this\n")]),
            (
                swallowed,
                &[("a.py", "try:\n    b()\nexcept Exception:\n    pass  # TODO: handle this some day\n")],
            ),
            (swallowed, &[("a.js", "b().catch(() => {});\n")]),
            (swallowed, &[("a.go", "package a\n\nfunc A() {\n\terr := b()\n\t_ = err\n}\n")]),
            (swallowed, &[("A.java", "class A { void a() { try { b(); } catch (Exception e) {} } }\n")]),
            ("", &[("a.py", "class A:\n    def fee(self):\n        raise NotImplementedError\n")]),
            (
                "",
                &[(
                    "a.py",
                    "def fee():\n    if windows:\n        raise NotImplementedError('not implemented for Windows')\n",
                )],
            ),
            ("", &[("a.py", "try:\n    import b\nexcept ImportError:\n    pass\n")]),
            ("", &[("a.js", "try {\n  b();\n} catch {\n  // The file may be gone already.\n}\n")]),
            ("", &[("a.js", "const a = 'catch (e) {}'; // throw new Error('TODO')\n")]),
            ("", &[("old.py", &format!("import b\n{OLD}"))]),
            ("", &[("old.py", ""), ("new.py", OLD)]),
            ("", &[("conftest.py", OLD)]),
            (
                "",
                &[(
                    "a.go",
                    "// Code generated by protoc. DO NOT EDIT.\npackage a\n\nfunc A() { panic(\"not implemented\") }\n",
                )],
            ),
        ],
    );
}
