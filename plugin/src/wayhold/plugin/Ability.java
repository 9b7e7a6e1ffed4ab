package wayhold.plugin;

import java.util.Locale;
import java.util.concurrent.Callable;
import java.util.logging.Level;

/** A part of the plugin that a build of the game may not support. It is then turned off, and the rest goes on. */
enum Ability {
    SAVE("Saves", "LivePlayer"), ITEMS("Items"), TELEPORT("Teleports"), REFER("Referrals", "LivePlayer"),
    COMMANDS("Commands"), TERRAIN("Terrain"), DAMAGE("Hurts"), PLACES("Places", "LivePlayer"),
    CATALOG("Catalog");

    interface Step {
        void run() throws Exception;
    }

    /** The classes that make this ability's calls. They are only named here, since even loading one can fail. */
    private final String[] classNames;
    private volatile boolean off;

    Ability(String... classNames) {
        this.classNames = classNames;
    }

    boolean isOn() {
        boolean needsSaves = this == ITEMS || this == TELEPORT;
        return !off && (!needsSaves || SAVE.isOn()) && (this != DAMAGE || PLACES.isOn());
    }

    void link() {
        for (String className : classNames) {
            attempt(() -> Linker.link(className));
        }
    }

    <T> T use(Callable<T> call) throws Exception {
        try {
            if (isOn()) {
                return call.call();
            }
        } catch (LinkageError | ReflectiveOperationException | TypeNotPresentException cause) {
            off = true;
            StoragePlugin.LOG.log(Level.WARNING, "This build lacks something, so `" + this + "` is off", cause);
        }
        throw new Action.Refused("off");
    }

    /** Does nothing if the ability is off, and never throws. */
    void attempt(Step step) {
        try {
            use(() -> {
                step.run();
                return null;
            });
        } catch (Action.Refused isOff) {
            // The gateway hears of that in the server's next description.
        } catch (Exception failure) {
            StoragePlugin.LOG.log(Level.WARNING, "`" + this + "` has failed, and stays on", failure);
        }
    }

    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT);
    }
}
