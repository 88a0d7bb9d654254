//! The top-level modules of Python 3.8 to 3.15, on any platform, as `sys.stdlib_module_names` has them.

use std::collections::HashMap;
use std::sync::LazyLock;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Versions {
    All,
    /// On the other versions, a project's own module can have the name.
    Some,
}

pub fn versions_with(module: &str) -> Option<Versions> {
    static MODULES: LazyLock<HashMap<&str, Versions>> = LazyLock::new(|| {
        let lists = [(IN_ALL, Versions::All), (IN_SOME, Versions::Some), (PRIVATE, Versions::Some)];
        let of_list = |(list, versions): (&'static str, _)| list.split(' ').map(move |name| (name, versions));
        lists.into_iter().flat_map(of_list).collect()
    });
    MODULES.get(module).copied()
}

const IN_ALL: &str = "\
    __future__ __main__ abc antigravity argparse array ast asyncio atexit base64 bdb binascii bisect \
    builtins bz2 cProfile calendar cmath cmd code codecs codeop collections colorsys compileall concurrent \
    configparser contextlib contextvars copy copyreg csv ctypes curses dataclasses datetime dbm decimal \
    difflib dis doctest email encodings ensurepip enum errno faulthandler fcntl filecmp fileinput fnmatch \
    fractions ftplib functools gc genericpath getopt getpass gettext glob grp gzip hashlib heapq hmac html \
    http idlelib imaplib importlib inspect io ipaddress itertools json keyword linecache locale logging \
    lzma mailbox marshal math mimetypes mmap modulefinder msvcrt multiprocessing netrc nt ntpath \
    nturl2path numbers opcode operator optparse os pathlib pdb pickle pickletools pkgutil platform \
    plistlib poplib posix posixpath pprint profile pstats pty pwd py_compile pyclbr pydoc pydoc_data \
    pyexpat queue quopri random re readline reprlib resource rlcompleter runpy sched secrets select \
    selectors shelve shlex shutil signal site smtplib socket socketserver sqlite3 ssl stat statistics \
    string stringprep struct subprocess symtable sys sysconfig syslog tabnanny tarfile tempfile termios \
    textwrap this threading time timeit tkinter token tokenize trace traceback tracemalloc tty turtle \
    turtledemo types typing unicodedata unittest urllib uuid venv warnings wave weakref webbrowser winreg \
    winsound wsgiref xml xmlrpc zipapp zipfile zipimport zlib";

const IN_SOME: &str = "\
    aifc annotationlib asynchat asyncore audioop binhex cgi cgitb chunk compression crypt distutils \
    dummy_threading formatter graphlib imghdr imp lib2to3 mailcap msilib nis nntplib ossaudiodev parser \
    pipes profiling smtpd sndhdr spwd sre_compile sre_constants sre_parse sunau symbol telnetlib tomllib \
    uu xdrlib zoneinfo";

/// `_typeshed` exists for type checkers alone.
const PRIVATE: &str = "\
    _abc _aix_support _android_support _apple_support _ast _ast_unparse _asyncio _bisect _blake2 \
    _bootlocale _bootsubprocess _bz2 _codecs _codecs_cn _codecs_hk _codecs_iso2022 _codecs_jp _codecs_kr \
    _codecs_tw _collections _collections_abc _colorize _compat_pickle _compression _contextvars _crypt \
    _csv _ctypes _curses _curses_panel _datetime _dbm _decimal _dummy_thread _elementtree \
    _frozen_importlib _frozen_importlib_external _functools _gdbm _hashlib _heapq _hmac _imp \
    _interpchannels _interpqueues _interpreters _io _ios_support _json _locale _lsprof _lzma _markupbase \
    _math_integer _md5 _msi _multibytecodec _multiprocessing _opcode _opcode_metadata _operator \
    _osx_support _overlapped _peg_parser _pickle _posixshmem _posixsubprocess _py_abc _py_warnings \
    _pydatetime _pydecimal _pyio _pylong _pyrepl _queue _random _remote_debugging _scproxy _sha1 _sha2 \
    _sha256 _sha3 _sha512 _signal _sitebuiltins _socket _sqlite3 _sre _ssl _stat _statistics _string \
    _strptime _struct _suggestions _symtable _sysconfig _thread _threading_local _tkinter _tokenize \
    _tracemalloc _types _typeshed _typing _uuid _warnings _weakref _weakrefset _winapi _wmi _zoneinfo \
    _zstd";
