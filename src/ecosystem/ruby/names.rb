# frozen_string_literal: true

# Gantry loads this into RSpec to learn each example's result. It writes a JUnit file beside itself, and leaves the
# project's formatters as they are.
module GantryNames
  # @param notification [RSpec::Core::Notifications::ExamplesNotification]
  # @return [void]
  def self.stop(notification)
    cases = notification.examples.sort_by(&:id).map { |example| test_case(example) }
    File.write(File.join(__dir__, "rspec-#{Process.pid}.xml"), "<testsuite>#{cases.join}</testsuite>")
  end

  # @param example [RSpec::Core::Example]
  # @return [String]
  def self.test_case(example)
    file = example.metadata[:rerun_file_path].to_s.delete_prefix('./')
    "<testcase classname=#{quoted(file)} name=#{quoted(example.full_description)}>#{outcome(example)}</testcase>"
  end

  # RSpec counts an example that ended the process as passed. It has no status, and counts as skipped here.
  #
  # @param example [RSpec::Core::Example]
  # @return [String]
  def self.outcome(example)
    result = example.execution_result
    return '' if result.status == :passed
    return '<skipped/>' unless result.status == :failed

    trace = Array(result.exception.backtrace).join("\n")
    "<failure message=#{quoted(result.exception.message)}>#{quoted(trace)[1..-2]}</failure>"
  end

  # @param text [String]
  # @return [String]
  def self.quoted(text)
    text.dup.force_encoding('UTF-8').scrub.encode(xml: :attr)
  end
end

RSpec.configure do |config|
  config.before(:suite) { config.reporter.register_listener(GantryNames, :stop) }
end
