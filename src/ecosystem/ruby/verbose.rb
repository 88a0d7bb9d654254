# frozen_string_literal: true

# Gantry loads this into each Ruby process of a gate, to make Minitest name every test. Rake's own variable for that
# would replace the options in the Rakefile.
module GantryVerbose
  # @param arguments [Array<String>]
  # @return [Boolean]
  def run(arguments = [])
    # The programs that the tests start get the options that they would have had without Gantry.
    ENV['RUBYOPT'] = ENV.fetch('RUBYOPT', '').sub(/-r\S*gantry-names-minitest\.rb ?/, '')
    super(arguments + ['--verbose'])
  end
end

name_of = Module.instance_method(:name)
TracePoint.trace(:end) do |trace|
  next unless name_of.bind(trace.self).call == 'Minitest'

  trace.self.singleton_class.prepend(GantryVerbose)
  trace.disable
end
