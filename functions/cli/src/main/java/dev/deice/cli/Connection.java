package dev.deice.cli;

import static java.util.Objects.requireNonNull;

import dev.deice.aws.AthenaQueries;
import dev.deice.aws.CatalogFactory;
import dev.deice.aws.S3Clients;
import dev.deice.aws.S3Properties;
import dev.deice.aws.S3Storage;
import dev.deice.core.catalog.CatalogSettings;
import dev.deice.core.monitor.SettingsAdvisor;
import dev.deice.core.policy.PolicyFile;
import dev.deice.core.run.Services;
import dev.deice.core.runtime.ProgressListener;
import dev.deice.core.runtime.Sleeper;
import dev.deice.core.storage.RequestMeter;
import dev.deice.core.storage.StateFolder;
import dev.deice.core.storage.Storage;
import java.nio.file.Path;
import java.time.Clock;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** Opens the catalog, storage and state folder that the options name, each on first use. */
final class Connection {
  private static final int WARN_AFTER_SECONDS = 8;

  private final ConnectionOptions options;
  private volatile @Nullable CatalogFactory factory;
  private volatile @Nullable StateFolder state;

  Connection(ConnectionOptions options) {
    this.options = options;
  }

  PolicyFile policy(String file) {
    return PolicyFile.read(ownFiles(options.properties), location(file));
  }

  /** Storage for the policy file and state folder, which never uses the catalog's assumed role. */
  private Storage ownFiles(Map<String, String> catalogProperties) {
    Map<String, String> own = new HashMap<>(options.properties);
    own.keySet().removeIf(key -> key.startsWith("client.assume-role."));
    own.putAll(S3Properties.onWrites(catalogProperties));
    return RequestMeter.PROCESS.watch(
        S3Storage.andLocalFiles(new S3Storage(S3Clients.pooled(own), own)));
  }

  Services services(ProgressListener listener) {
    CatalogSettings settings = settings();
    state = stateFolder(settings.properties());
    // Glue's client would keep five connections open, and every other table would shake hands
    // again.
    System.getProperties()
        .putIfAbsent("http.maxConnections", Integer.toString(ParallelCommand.MOST));
    CompletableFuture.delayedExecutor(WARN_AFTER_SECONDS, TimeUnit.SECONDS)
        .execute(() -> warnIfNoResponse(listener));
    CatalogFactory opened = CatalogFactory.open(settings);
    factory = opened;
    return new Services(
        opened.catalog(),
        opened.storage(),
        state(),
        AthenaQueries.reaches(settings)
            ? AthenaQueries.open(options.workgroup, options.outputLocation)
            : null,
        Services.Host.SHELL,
        Clock.systemUTC(),
        Sleeper.REAL,
        Services.TASKS,
        listener);
  }

  /** The state folder, even if the catalog did not open. */
  StateFolder state() {
    StateFolder known = state;
    return known == null ? stateFolder(options.properties) : known;
  }

  private StateFolder stateFolder(Map<String, String> catalogProperties) {
    return new StateFolder(ownFiles(catalogProperties), location(stateFolder()));
  }

  /** The storage of a command that has no catalog. */
  Storage storage() {
    return ownFiles(options.properties);
  }

  private void warnIfNoResponse(ProgressListener listener) {
    CatalogFactory opened = factory;
    if (opened == null || !opened.catalog().hasAnswered()) {
      listener.waiting("Waiting for the catalog's first answer.");
    }
  }

  /** Call {@link #services} first. */
  SettingsAdvisor advisor() {
    return requireNonNull(factory).advisor();
  }

  private CatalogSettings settings() {
    Map<String, String> given = new HashMap<>(options.properties);
    if (options.warehouse != null) {
      given.put("warehouse", options.warehouse);
    }
    CatalogSettings settings =
        CatalogSettings.kindOf(options.catalog).isPresent()
                || given.containsKey(CatalogSettings.CLASS)
            ? new CatalogSettings(options.catalog, null, given)
            : new PyIcebergSettings(System.getenv(), Path.of(""))
                .named(options.catalog)
                .with(given);
    return options.catalogName == null
        ? settings
        : new CatalogSettings(settings.address(), options.catalogName, settings.properties());
  }

  private String stateFolder() {
    if (options.stateFolder != null) {
      return options.stateFolder;
    }
    String stateHome = System.getenv().getOrDefault("XDG_STATE_HOME", "");
    String home = System.getenv().getOrDefault("HOME", System.getProperty("user.home"));
    // The XDG rules say to ignore a relative path.
    return (stateHome.startsWith("/") ? stateHome : home + "/.local/state") + "/deice";
  }

  static String location(String typed) {
    return typed.contains("://") ? typed : Path.of(typed).toAbsolutePath().toString();
  }
}
