package dev.deice.cli;

import static java.util.Map.entry;
import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toList;
import static picocli.CommandLine.Model.UsageMessageSpec.SECTION_KEY_COMMAND_LIST;
import static picocli.CommandLine.Model.UsageMessageSpec.SECTION_KEY_COMMAND_LIST_HEADING;
import static picocli.CommandLine.Model.UsageMessageSpec.SECTION_KEY_OPTION_LIST;

import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import picocli.CommandLine;
import picocli.CommandLine.Help;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Model.OptionSpec;

/**
 * Lays out the help. {@code COMMAND --help} has the everyday options, and {@code help COMMAND} has
 * them all under headings. None is hidden from picocli, so shell completion offers each.
 */
final class HelpLayout {
  static final int WIDTH = 100;

  private record Task(String heading, List<String> commands) {}

  private static final List<Task> TASKS =
      List.of(
          new Task("Get started", List.of("demo", "doctor")),
          new Task("See how the tables are", List.of("probe", "report", "verify", "unowned")),
          new Task("Maintain them", List.of("plan", "run", "erase")),
          new Task("Go back, or mend", List.of("history", "rollback", "undo", "recover")),
          new Task("Look something up", List.of("explain", "help", "completion")));

  /** Each heading has the options from its {@code order} up to the next heading's. */
  private static final TreeMap<Integer, String> HEADINGS =
      new TreeMap<>(
          Map.ofEntries(
              entry(0, "Options"),
              entry(10, "The catalog"),
              entry(20, "Tables and policy"),
              entry(30, "Steps and limits"),
              entry(31, "Retention"),
              entry(32, "Compaction"),
              entry(33, "Old rows and recovery points"),
              entry(35, "Thresholds of findings"),
              entry(60, "Athena and the state folder"),
              entry(70, "Monitoring"),
              entry(90, "Output")));

  private static final int FIRST_SHARED = 10;
  private static final List<String> ALWAYS =
      List.of("--catalog", "--property", "--details", "--json");

  /** What a command shows beside its own options and those that every command shows. */
  private static final Map<String, List<String>> EVERYDAY =
      Map.of(
          "run", List.of("--policy", "--steps", "--time-limit", "--retain", "--state-dir"),
          "plan", List.of("--policy", "--exclude", "--steps", "--retain", "--state-dir"),
          "probe", List.of("--policy"),
          "report", List.of("--policy", "--exclude"),
          "doctor", List.of("--policy", "--engine", "--state-dir"),
          "erase", List.of("--where", "--state-dir"),
          "history", List.of("--state-dir"),
          "rollback", List.of("--retain", "--state-dir"),
          "undo", List.of("--state-dir"),
          "recover", List.of("--accept-loss", "--retain", "--state-dir"));

  private HelpLayout() {}

  static void apply(CommandLine deice, boolean everyOption) {
    deice.getHelpSectionMap().put(SECTION_KEY_COMMAND_LIST, HelpLayout::commands);
    deice.getHelpSectionMap().remove(SECTION_KEY_COMMAND_LIST_HEADING);
    deice.getHelpSectionMap().remove(SECTION_KEY_OPTION_LIST);
    requireNonNull(deice.getSubcommands().get("help"))
        .getCommandSpec()
        .usageMessage()
        .header(new String[0])
        .description("Show all of a command's options.")
        .footer("  deice help run");
    for (CommandLine command : deice.getSubcommands().values()) {
      command.getHelpSectionMap().put(SECTION_KEY_OPTION_LIST, help -> options(help, everyOption));
    }
  }

  private static String commands(Help help) {
    var text = new StringBuilder();
    for (Task task : TASKS) {
      text.append("%n%s:%n".formatted(task.heading()));
      for (String name : task.commands()) {
        Help command = help.subcommands().get(name);
        if (command != null) {
          String[] description = command.commandSpec().usageMessage().description();
          text.append("  %-12s%s%n".formatted(name, description[0]));
        }
      }
    }
    return text.toString();
  }

  private static String options(Help help, boolean everyOption) {
    CommandSpec command = help.commandSpec();
    List<OptionSpec> all =
        command.options().stream()
            .filter(option -> !option.hidden() && !option.usageHelp() && !option.versionHelp())
            .sorted(Comparator.comparing(OptionSpec::order))
            .toList();
    if (everyOption) {
      return byHeading(all).entrySet().stream()
          .map(
              group ->
                  section(help, requireNonNull(HEADINGS.get(group.getKey())), group.getValue()))
          .collect(joining());
    }
    List<OptionSpec> shown =
        all.stream()
            .filter(
                option ->
                    !(command.userObject() instanceof TableCommand) || isEveryday(command, option))
            .toList();
    int more = all.size() - shown.size();
    return (shown.isEmpty() ? "" : section(help, "Options", shown))
        + (more == 0
            ? ""
            : "%n'deice help %s' also shows the other %d options.%n"
                .formatted(command.name(), more));
  }

  private static boolean isEveryday(CommandSpec command, OptionSpec option) {
    String name = option.longestName();
    return (option.order() < FIRST_SHARED && !NextCommand.OVERRIDES.contains(name))
        || ALWAYS.contains(name)
        || EVERYDAY.getOrDefault(command.name(), List.of()).contains(name);
  }

  private static Map<Integer, List<OptionSpec>> byHeading(List<OptionSpec> options) {
    return options.stream()
        .collect(
            groupingBy(
                option -> HEADINGS.floorKey(Math.max(0, option.order())), TreeMap::new, toList()));
  }

  private static String section(Help help, String heading, List<OptionSpec> options) {
    return "%n%s:%n".formatted(heading) + help.optionListExcludingGroups(options);
  }
}
