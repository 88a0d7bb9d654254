use super::rules::violations;
use crate::support::*;

/// A project without JavaScript that holds `files`, each given as `path` or `path=content`.
fn project(files: &[&str]) -> Project {
    let p = Project::ungoverned("");
    p.sh("git rm -rq src");
    for file in files {
        let (path, content) = file.split_once('=').unwrap_or((file, ""));
        p.write(path, content);
    }
    p.govern()
}

/// Writes one statement a line into `path`, and checks what each gives: `kind specifier`, or nothing.
#[track_caller]
fn assert_judges(p: &Project, path: &str, statements: &[(&str, &str)]) {
    p.write(path, &String::from_iter(statements.iter().map(|(statement, _)| format!("{statement}\n"))));
    let lines = statements.iter().zip(1..).filter(|((_, verdict), _)| !verdict.is_empty());
    let expected = lines.map(|((_, verdict), line)| format!("{path}:{line} {verdict}"));
    assert_eq!(violations(p), Vec::from_iter(expected));
    p.write(path, "");
}

#[test]
fn a_ban_covers_members_relative_imports_and_calls() {
    let p = project(&["src/ui/__init__.py", "src/ui/db.py", "src/ui/views/__init__.py"]).start_with_contract(
        "ui",
        "banned_imports: [subprocess, 'python:os.system', 'python:ui.db', 'js:re']",
    );
    assert_judges(
        &p,
        "src/ui/views/page.py",
        &[
            ("from subprocess import run, call, PIPE", "banned subprocess"),
            ("from os import path, system", "banned os.system"),
            ("import os, re, subprocess32", ""),
            ("from .. import db", "banned ..db"),
            ("from ..db import query, connect", "banned ..db"),
            ("from src.ui.db import query", "banned src.ui.db"),
            ("from . import db, subprocess", ""),
            ("importlib.import_module('.db', package='ui')", "banned ui.db"),
            ("f'{__import__(\"subprocess\")}'  # import subprocess", "banned subprocess"),
            ("importlib.import_module(name)", "dynamic name"),
        ],
    );
}

#[test]
fn a_ban_covers_what_is_reached_through_an_imported_module() {
    let p = project(&["src/ui/__init__.py", "src/ui/db.py"]).start_with_contract(
        "ui",
        "banned_imports: ['python:os.{system,exec*}', urllib.request, 'python:ui.db.session', 'python:xml.dom']",
    );
    assert_judges(
        &p,
        "src/ui/page.py",
        &[
            ("import os.path, urllib as u", ""),
            ("from . import db", ""),
            ("os.system('ls')", "banned os.system"),
            ("os.execv(a, b)", "banned os.execv"),
            ("u.request.urlopen(a)", "banned urllib.request.urlopen"),
            ("db.session.add(a)", "banned .db.session.add"),
            ("os.path.join(u.parse.quote(db.name), platform.system(), 'os.system')", ""),
            ("def f(db): return db.session", ""),
            ("def g(): from gevent import os; os.system(a)", ""),
            ("import sys, xml.dom", "banned xml.dom"),
            ("xml.dom.Node", ""),
        ],
    );
}

#[test]
fn a_ban_covers_a_call_of_what_a_star_has_imported() {
    let p = project(&["src/ui/__init__.py"])
        .start_with_contract("ui", "banned_imports: [os.system, os.kill, os.fork]");
    assert_judges(
        &p,
        "src/ui/page.py",
        &[
            ("from os import *", ""),
            ("from signals import kill", ""),
            ("def fork(system): return getcwd(), kill(), fork(), platform.system(), 'system()'", ""),
            ("system('ls')", "banned os.system"),
        ],
    );
}

#[test]
fn stubs_scripts_and_other_line_ends_are_read() {
    let p = project(&[]).start_with_contract("ui", "banned_imports: ['python:os']");
    p.write("src/ui/a.pyi", "\u{feff}import os\r\n");
    p.write("src/ui/b.PYW", "# a\rimport os\r");
    p.write("src/ui/c", "#!/usr/bin/python3.12 -u\nimport os\n");
    p.write("src/ui/d", "#!/usr/bin/env -S uv run --script\nimport os\n");
    p.write("src/ui/e", "#!/usr/bin/sbcl --script\n(import (quote os))\n");
    p.write_bytes("src/ui/f.py", b"# coding: latin-1\nimport \xbas\n");
    p.write_bytes("src/ui/g.py", b"# coding: latin-1\nimport re  # caf\xe9\n");
    let expected = [
        "a.pyi:1 banned os",
        "b.PYW:2 banned os",
        "c:2 banned os",
        "d:2 banned os",
        "f.py:2 dynamic \u{fffd}s",
    ];
    assert_eq!(violations(&p), expected.map(|line| format!("src/ui/{line}")));
}

#[test]
fn an_allowlist_spares_the_project_and_the_standard_library_and_no_folder_named_like_a_package() {
    let p = project(&[
        "pyproject.toml=[project]\nname = 'shop'\ndependencies = ['Redis>=5']",
        "src/api/__init__.py",
        "src/space/deep/thing.py",
        "src/google/cloud/ours/__init__.py",
        "src/ui/helper.py",
        "src/ui/redis.py",
        "src/ui/httpx/__init__.py",
        "requests/login.http",
        "alembic/env.py",
        "tests/fixtures/flask/pyproject.toml=[project]\nname = 'flask'",
        "tests/fixtures/flask/flask/__init__.py",
    ])
    .start_with_contract("ui", "allowed_imports: [yaml, 'python:PIL', 'python:google.cloud.storage']");
    assert_judges(
        &p,
        "src/ui/celery.py",
        &[
            ("import yaml.loader, PIL.Image, os.path, tomllib, distutils, annotationlib, __future__", ""),
            ("import api, api.later, helper, space.deep.thing, ui.later, google.cloud.ours", ""),
            ("from space import deep; from . import anything", ""),
            ("from google.cloud import storage", ""),
            ("from google.cloud import storage, bigquery", "unlisted google.cloud.bigquery"),
            ("from requests import get, post", "unlisted requests"),
            ("from alembic import op", "unlisted alembic"),
            ("import redis", "unlisted redis"),
            ("import httpx", "unlisted httpx"),
            ("import flask", "unlisted flask"),
            ("import celery", "unlisted celery"),
        ],
    );
}

#[test]
fn an_import_into_a_zone_fails_however_it_is_written() {
    let p = project(&[
        "src/core/__init__.py",
        "src/core/json/__init__.py",
        "src/ui/__init__.py",
        "src/ui/secret/key.py",
        "src/json/__init__.py",
        "docker/entry.py",
    ]);
    p.sh("ln -s ../core src/ui/link && git add -A && git commit -qm Link");
    let p = p.start_with_contract("ui", "forbidden_zones: [src/json/, docker/, src/ui/admin/]");
    assert_judges(
        &p,
        "src/ui/page.py",
        &[
            ("import core", "scope_escape core"),
            ("from core import A, b", "scope_escape core"),
            ("import src.core.later", "scope_escape src.core.later"),
            ("from ui import page, secret", "scope_escape ui.secret"),
            ("from .secret.key import KEY, other", "scope_escape .secret.key"),
            ("from . import admin", "scope_escape .admin"),
            ("from .link import x", "scope_escape .link"),
            ("from . import Admin", ""),
            ("import json, docker, secret; from json import dumps; from docker import errors", ""),
        ],
    );
}

#[test]
fn strict_imports_stay_in_the_roots() {
    let p = project(&["src/__init__.py", "src/api/__init__.py", "src/ui/__init__.py"])
        .start_with_contract("ui", "strict_relative_imports: true");
    assert_judges(
        &p,
        "src/ui/page.py",
        &[
            ("from . import later; from .. import ui; from src import ui; import os, requests", ""),
            ("from ..api import serve, stop", "scope_escape ..api"),
            ("import api", "scope_escape api"),
            ("from .... import x", "scope_escape ...."),
        ],
    );
}

#[test]
fn the_settings_of_each_tool_say_where_the_packages_are() {
    let settings = [
        "pyproject.toml=[tool.setuptools]\npackage-dir = {'' = 'code'}",
        "pyproject.toml=[tool.setuptools.package-dir]\nbank = 'code/bank'",
        "pyproject.toml=[tool.setuptools.packages.find]\nwhere = ['code']",
        "pyproject.toml=[tool.poetry]\npackages = [{include = 'bank', from = 'code'}]",
        "pyproject.toml=[tool.hatch.build.targets.wheel]\npackages = ['code/bank']",
        "pyproject.toml=\u{feff}[tool.pytest.ini_options]\r\npythonpath = ['.', './code/']\r\n",
        "pyproject.toml=[tool.uv.workspace]\nmembers = ['c*']",
        "pyproject.toml=[tool.poetry.dependencies]\nthe-bank = {path = 'code'}",
        "setup.cfg=[options]\npackage_dir =\n    = code",
        "setup.py=setup(package_dir={'': 'code'})",
        "pytest.ini=[pytest]\npythonpath = . code",
        "requirements.txt=-e ./code[dev]",
    ];
    let p =
        project(&["code/bank/__init__.py", "code/bank/vault.py", "code/pyproject.toml=name = {{ name }}"])
            .start_with_contract("ui", "allowed_imports: [yaml]\nforbidden_zones: [code/bank/vault.py]");
    let into_zone = ("from bank import vault", "scope_escape bank.vault");
    // Nothing says that the other project is installed, or that it is not.
    assert_judges(&p, "src/ui/page.py", &[("import bank", "unlisted bank"), into_zone]);
    for file in settings {
        let (path, content) = file.split_once('=').unwrap();
        println!("{file}");
        p.write(path, content);
        assert_judges(&p, "src/ui/page.py", &[("import bank", ""), into_zone]);
        p.sh(&format!("rm {path}"));
    }
}

#[test]
fn a_name_added_to_an_old_import_is_new_only_if_it_is_another_module() {
    let old = "from requests import get\nfrom core import A\nfrom google.cloud import pubsub\n";
    let p = project(&["src/core/__init__.py", "src/core/db.py", &format!("src/ui/old.py={old}")])
        .start_with_contract("ui", "allowed_imports: [yaml]\nbanned_imports: ['python:requests.delete']");
    p.replace("src/ui/old.py", "get\nfrom core import A", "get, post\nfrom core import A, b");
    p.record();
    p.verify("").passes();
    for (name, added, code) in [
        ("post", "delete", "CONTRACT_IMPORT_BANNED"),
        ("A, b", "db", "CONTRACT_SCOPE_ESCAPE"),
        ("pubsub", "bigquery", "CONTRACT_IMPORT_UNLISTED"),
    ] {
        let before = p.read("src/ui/old.py");
        p.replace("src/ui/old.py", name, &format!("{name}, {added}"));
        p.record();
        p.verify("").fails(code).says(added);
        p.write("src/ui/old.py", &before);
    }
    p.write("src/ui/new.py", "from google.cloud.storage.blob import Blob\n");
    p.record();
    p.verify("").fails("CONTRACT_IMPORT_UNLISTED").says("python:google.cloud.storage");
}

#[test]
fn a_name_added_to_an_old_import_across_layers_is_new_only_if_it_is_another_module() {
    let p = project(&["src/api/__init__.py", "src/api/db.py", "src/ui/old.py=from api import serve\n"]);
    p.write(".gitagent/config.yaml", "enforce_layers: true\nrequire_mission: none\n");
    p.write(
        "TARGET_ARCHITECTURE.yaml",
        "schema_version: 0.3.0\nscan_roots: [src]\nlayers:\n- {id: ui, globs: [src/ui/**]}\n\
        - {id: api, globs: [src/api/**]}\nrules:\n- {id: R1, from_layer: ui, forbid_import_layer: api}\n",
    );
    p.commit(PLANNER, "Fix the architecture");
    p.sh("git switch -qc work");
    p.write("src/ui/old.py", "from api import serve, stop\n");
    p.verify("").passes_as("no_mission");
    p.write("src/ui/old.py", "from api import serve, db\n");
    p.verify("").fails("LAYER_VIOLATION").says("`api.db` leads into the layer `api`");
}
