package dev.deice.cli;

import dev.deice.core.policy.PolicyKey;
import dev.deice.core.policy.PolicySettings;
import java.util.HashMap;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Model.OptionSpec;

/** Makes a flag of each policy key, such as --keep-snapshots for keepSnapshots. */
final class PolicyOptions {
  /** The keys that mean something else to a command that runs no steps. */
  private static final Map<String, String> OWN_MEANINGS =
      Map.of(
          "erase --where", "The deleted rows, as a SQL predicate.",
          "rollback --retain", "How long the abandoned head is kept. Default: the policy's.",
          "recover --retain", "How long runs delete nothing after a loss. Default: the policy's.");

  private PolicyOptions() {}

  /** Every command accepts every flag, so that a script can pass the same options to all. */
  static void addFlags(CommandSpec command, Set<PolicyKey.Topic> shown) {
    for (PolicyKey key : PolicyKey.values()) {
      OptionSpec.Builder option =
          OptionSpec.builder(flag(key))
              .type(String.class)
              .paramLabel(key.label())
              .description(description(command, key).replace("%", "%%"))
              .order(HelpLayout.order(key.topic()))
              .hidden(
                  !shown.contains(key.topic())
                      && !OWN_MEANINGS.containsKey(command.name() + " " + flag(key)));
      if (key.label().equals("BOOLEAN")) {
        option.arity("0..1").fallbackValue("true");
      }
      command.addOption(option.build());
    }
  }

  private static String description(CommandSpec command, PolicyKey key) {
    return OWN_MEANINGS.getOrDefault(
        command.name() + " " + flag(key), key.meaning() + " Default: " + key.defaultValue() + ".");
  }

  static PolicySettings given(CommandSpec command) {
    Map<String, String> typed = new HashMap<>();
    for (PolicyKey key : PolicyKey.values()) {
      String value = command.findOption(flag(key)).getValue();
      if (value != null) {
        typed.put(key.key(), value);
      }
    }
    return PolicySettings.of(typed);
  }

  static String flag(PolicyKey key) {
    return "--" + key.name().toLowerCase(Locale.ROOT).replace('_', '-');
  }
}
