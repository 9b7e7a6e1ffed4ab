package com.hypixel.hytale.server.core.event.events.player;

import com.hypixel.hytale.server.core.Message;
import standin.Arrival;

public class PlayerSetupConnectEvent extends Arrival {
    public void setReason(Message reason) {
        this.reason = reason.text();
    }
}
