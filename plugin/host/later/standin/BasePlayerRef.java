package standin;

import com.hypixel.hytale.server.core.universe.PlayerRef;

/** This build also tracks unanswered teleports with the connection. */
public abstract class BasePlayerRef {
    public record TeleportAckTracker(boolean isEmpty) {}

    public TeleportAckTracker getTeleportAckTracker() {
        return new TeleportAckTracker(!((PlayerRef) this).connection.owesAnswer());
    }
}
