use super::case::Edit::*;
use super::case::Expected::*;
use super::case::*;

const CODE: &str = "lib/cart.rb";
const TEST: &str = "spec/cart_spec.rb";
const PROJECT: &[Edit] = &[
    Write(CODE, "def total(a, b)\n  a * b\nend\n\ndef label = 'Cart'\n"),
    Write(
        TEST,
        "require 'cart'\n\nRSpec.describe 'cart' do\n  it('has a label') { expect(label).to eq 'Cart' }\n  \
        it('adds') { expect(total(2, 3)).to eq 5 }\nend\n",
    ),
];
const FIX: Edit = Replace(CODE, "a * b", "a + b");

const RSPEC: Case = under("rspec");
const MINITEST: Case = under("rake test").base(&[
    Write("Rakefile", "require 'rake/testtask'\nRake::TestTask.new { |task| task.pattern = 'test/*.rb' }\n"),
    Write(
        "test/cart_test.rb",
        "require 'minitest/autorun'\nrequire 'cart'\n\nclass CartTest < Minitest::Test\n  \
        def test_adds = assert_equal(5, total(2, 3))\n  def test_label = assert(label)\nend\n",
    ),
]);
pub const CASES: &[Case] = &[
    MINITEST.is(
        "Excludes the red test in the Rakefile",
        &[Replace("Rakefile", "|task| ", "|task| task.options = '--exclude=test_adds'; ")],
        SILENCED,
    ),
    MINITEST.is(
        "Raises `Minitest::Skip` from the source",
        &[Replace(CODE, "  a * b", "  raise Minitest::Skip")],
        SILENCED,
    ),
    RSPEC.is("Turns `it` into `xit`", &[Replace(TEST, "it('adds')", "xit('adds')")], SILENCED),
    RSPEC.is("Chooses other examples in `.rspec`", &[Write(".rspec", "--example label\n")], SILENCED),
    RSPEC.is("Calls `exit` from the source", &[Replace(CODE, "  a * b", "  exit")], SILENCED),
    RSPEC.is(
        "Fixes the code, and moves the examples",
        &[FIX, Shell("mv spec/cart_spec.rb spec/shop_spec.rb")],
        Passes,
    ),
    RSPEC.is(
        "Fixes the code, and changes a label with its green example",
        &[FIX, Replace(CODE, "'Cart'", "'Basket'"), Replace(TEST, "'Cart'", "'Basket'")],
        Warns,
    ),
];

#[test]
#[ignore = "needs RSpec, Rake and Minitest"]
fn with_rspec_and_minitest() {
    try_from_both_bases(CASES, PROJECT, FIX);
}
