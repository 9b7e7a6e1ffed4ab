package com.hypixel.hytale.server.core.modules.entity.damage;

import com.hypixel.hytale.component.system.EcsEvent;

public class Damage extends EcsEvent {
    public float amount;

    public float getAmount() {
        return amount;
    }
}
